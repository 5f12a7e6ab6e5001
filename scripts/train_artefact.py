"""Trains the artefact network from scratch on the openly licensed images.

python scripts/train_artefact.py $MRIQC_TEST_DATA/open
"""

import time
from pathlib import Path
from statistics import fmean

import click
import torch

from mriqc_daemon.detectors.artefact import SHIPPED_WEIGHTS
from mriqc_daemon.detectors.artefact.training import Library, train
from mriqc_daemon.detectors.runtime import dump_weights

REPORT_EVERY = 500


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=SHIPPED_WEIGHTS)
@click.option("--seed", default=0)
@click.option("--detail-steps", default=15000)
@click.option("--layout-steps", default=4000)
@click.option("--hold-out", multiple=True, help="A source folder to leave out; may be repeated.")
def main(
    data: Path, out: Path, seed: int, detail_steps: int, layout_steps: int, hold_out: tuple[str]
) -> None:
    for source in hold_out:
        if not (data / source).is_dir():
            raise click.BadParameter(f"{data} has no source {source}.", param_hint="--hold-out")
    out.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    losses: list[float] = []

    def report(loss: float) -> None:
        losses.append(loss)
        if len(losses) % REPORT_EVERY == 0:
            click.echo(
                f"Step {len(losses)} of {layout_steps + detail_steps}: "
                f"loss {fmean(losses[-REPORT_EVERY:]):.4f} after {time.process_time():.0f} s"
            )

    network = train(Library.read(data, hold_out), detail_steps, layout_steps, seed, report)
    out.write_bytes(dump_weights(network))
    click.echo(f"Wrote {out}.")


if __name__ == "__main__":
    main()
