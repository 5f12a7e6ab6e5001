"""Trains the artefact network from scratch on the openly licensed images.

python scripts/train_artefact.py $MRIQC_TEST_DATA/open --bfloat16
"""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import click
import torch

from mriqc_daemon.detectors.artefact import SHIPPED_WEIGHTS
from mriqc_daemon.detectors.artefact.network import ArtefactNetwork, DetailBranch, LayoutBranch
from mriqc_daemon.detectors.artefact.training import Library, teach
from mriqc_daemon.detectors.runtime import dump_weights, load_weights, seeded

REPORT_EVERY = 1000


def train_branch(
    kind: type[DetailBranch | LayoutBranch],
    steps: int,
    *,
    data: Path,
    hold_out: tuple[str],
    seed: int,
    bfloat16: bool,
) -> bytes:
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    with seeded(seed):
        branch = kind()
    losses = []
    for loss in teach(branch, Library.read(data, hold_out), steps, seed, bfloat16=bfloat16):
        losses.append(loss)
        if len(losses) % REPORT_EVERY == 0:
            click.echo(
                f"{kind.__name__}, step {len(losses)} of {steps}: "
                f"loss {fmean(losses[-REPORT_EVERY:]):.4f} after {time.process_time():.0f} s"
            )
    return dump_weights(branch)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=SHIPPED_WEIGHTS)
@click.option("--seed", default=0)
@click.option("--detail-steps", default=50000)
@click.option("--layout-steps", default=22000)
@click.option("--hold-out", multiple=True, help="A source folder to leave out; may be repeated.")
@click.option("--bfloat16", is_flag=True, help="Faster, on a processor that has it.")
def main(
    data: Path,
    out: Path,
    seed: int,
    detail_steps: int,
    layout_steps: int,
    hold_out: tuple[str],
    bfloat16: bool,
) -> None:
    for source in hold_out:
        if not (data / source).is_dir():
            raise click.BadParameter(f"{data} has no source {source}.", param_hint="--hold-out")
    out.parent.mkdir(parents=True, exist_ok=True)
    train = partial(train_branch, data=data, hold_out=hold_out, seed=seed, bfloat16=bfloat16)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        detail, layout = pool.map(train, (DetailBranch, LayoutBranch), (detail_steps, layout_steps))
    network = ArtefactNetwork()
    load_weights(network.detail, detail)
    load_weights(network.layout, layout)
    out.write_bytes(dump_weights(network))
    click.echo(f"Wrote {out}.")


if __name__ == "__main__":
    main()
