"""How often the shipped brain baseline would object to good heads from sources it never saw.

python -m benchmarks.shipped_baseline
"""

from pathlib import Path

import click
import numpy as np

from mriqc_daemon.assessment.evaluation.figures import rate
from mriqc_daemon.assessment.evaluation.index import read_index
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.nifti import read_nifti


def good_scans(data):
    yield "clinical-flair", sorted((data / "clinical-flair").glob("*.nii.gz"))
    for name in ("motion-adhd200", "motion-nyu"):
        yield name, [each.path for each in read_index(data / name / "index.csv") if not each.bad]


@click.command(help=__doc__)
@click.option("--data", envvar="MRIQC_TEST_DATA", required=True, type=Path)
def main(data):
    assessor = Assessor()
    click.echo("| Source | Good scans | TFC objects | ICOCC objects |\n|---|---|---|---|")
    for name, paths in good_scans(data):
        results = [assessor.assess(read_nifti(path)).verdict.detectors for path in paths]
        objects = np.array([[d.score < d.threshold for d in (r.tfc, r.icocc)] for r in results])
        tfc, icocc = map(rate, objects.T)
        click.echo(f"| {name} | {len(paths)} | {tfc:.0%} | {icocc:.0%} |")


if __name__ == "__main__":
    main()
