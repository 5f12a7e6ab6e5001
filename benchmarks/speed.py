"""Measures the node beside its peers, and prints a Markdown table.

    MRIQC_TEST_DATA=DIR python benchmarks/speed.py [--mrqy PYTHON] [PART...]

Needs the `test` extra, DCMTK, Orthanc, and root for Orthanc's private network. Run it on a machine
that is doing nothing else.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.timing import commands, footprint, latency, receiving, scoring

PARTS = {
    "scoring": scoring.against_mrqy,
    "receiving": receiving.against_orthanc,
    "latency": latency.to_verdict,
    "load": latency.under_load,
    "footprint": footprint.idle_and_memory,
    "commands": commands.start_up_and_check,
    "train": commands.train,
    "reports": commands.reports,
    "million": footprint.with_a_million_results,
    "syntaxes": scoring.compressed_syntaxes,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--mrqy", type=Path, help="The Python of an environment that has MRQy 0.0.3.")
def main(parts: tuple[str, ...], mrqy: Path | None) -> None:
    print("| Measure | Result |\n|---|---|")
    for part in parts or PARTS:
        with TemporaryDirectory() as folder:
            options = {"mrqy": mrqy} if part == "scoring" else {}
            for measure, result in PARTS[part](Path(folder), **options):
                print(f"| {measure} | {result} |", flush=True)


if __name__ == "__main__":
    main()
