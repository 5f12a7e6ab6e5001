"""Trains models/brain on the whole brain stacks of the openly licensed images.

python scripts/train_brain_baseline.py $MRIQC_TEST_DATA/open
"""

import csv
from pathlib import Path

import click
import numpy as np

from mriqc_daemon.assessment.baseline import save_baseline
from mriqc_daemon.assessment.reference import Reference
from mriqc_daemon.assessment.training import Recipe, build_baseline
from mriqc_daemon.assessment.verdict import SHIPPED_BASELINE
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.preprocess import thumbnail


def reference(path: Path, patient: str) -> Reference:
    """Without artefact statistics, which mean something only for one protocol."""
    small = thumbnail(read_nifti(path).volumes[0].load())
    return Reference(patient, small[None].astype(np.float16), statistics=None, network="")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default=SHIPPED_BASELINE)
@click.option("--seed", default=0)
def main(data: Path, out: Path, seed: int) -> None:
    with (data / "index.csv").open(newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["whole_stack"] == "True"]
    references = [reference(data / row["file"], f"{row['site']}/{row['subject']}") for row in rows]
    baseline = build_baseline(references, "shipped-brain", Recipe(seed))
    save_baseline(baseline, out)
    click.echo(f"Wrote {baseline.label} from {len(references)} stacks.")


if __name__ == "__main__":
    main()
