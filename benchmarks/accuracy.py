"""Measures the verdict on real and simulated faults, and prints a Markdown table.

    python -m benchmarks.accuracy [PART...]

With --held-out, it instead tests --weights on sources that their training left out.
"""

from functools import partial
from pathlib import Path

import click

from benchmarks.reach import invariance, real, simulated
from benchmarks.reach.bench import Bench
from mriqc_daemon.detectors.artefact import SHIPPED_WEIGHTS

PARTS = {
    "motion": real.motion,
    "sites": real.sites,
    "corpus": real.corpus,
    "disease": real.disease,
    "faults": simulated.faults,
    "two-slices": simulated.two_slices,
    "severity": simulated.severity,
    "invariance": invariance.invariance,
}


@click.command(help=__doc__)
@click.argument("names", metavar="[PART]...", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", envvar="MRIQC_TEST_DATA", required=True, type=Path)
@click.option("--weights", type=click.Path(exists=True, path_type=Path), default=SHIPPED_WEIGHTS)
@click.option("--held-out", multiple=True, help="A source folder of open/; may be repeated.")
def main(names, data, weights, held_out):
    bench = Bench(data, weights)
    parts = [PARTS[name] for name in names or PARTS]
    click.echo(f"| {bench.assessor.model_version} | Figure (95% interval) |\n|---|---|")
    for part in [partial(simulated.held_out, sources=held_out)] if held_out else parts:
        for title, figure in part(bench):
            click.echo(f"| {title} | {figure} |")


if __name__ == "__main__":
    main()
