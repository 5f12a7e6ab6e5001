"""Checks that a GPU gives the CPU's verdicts, then times it. Exits 1 if they differ.

MRIQC_TEST_DATA=DIR python -m benchmarks.gpu
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import click
import torch

from benchmarks.timing.common import clinical_files, median_seconds, stack
from mriqc_daemon.assessment.baseline import Baseline, baseline_files, parse_baseline
from mriqc_daemon.assessment.training import Recipe, build_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.faults import FAULTS, spoil
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.pipeline.working import SERIES_AT_ONCE
from mriqc_daemon.records.verdict import Verdict
from tests.support.volumes import scan_of

TRAINING_SERIES = 40
TOLERANCE = 0.02
"""Of the score, whose threshold is some hundred times as large."""


@click.command(help=__doc__)
@click.option("--device", default="cuda", help="`cpu` tries this script where there is no GPU.")
def main(device: str) -> None:
    tested, cpu = Assessor(device), Assessor("cpu")
    print(torch.cuda.get_device_name() if device == "cuda" else "CPU", "torch", torch.__version__)
    files = clinical_files()
    start = time.perf_counter()
    references = [tested.reference(read_nifti(f), f.name) for f in files[:TRAINING_SERIES]]
    baseline = build_baseline(references, "gpu", Recipe(device=tested.device))
    print(f"A baseline from {TRAINING_SERIES} series: {time.perf_counter() - start:.1f} s")

    volumes = [read_nifti(file).volumes[0].load() for file in files[TRAINING_SERIES:]]
    spoiled = [spoil(volume, kind) for volume in volumes[:3] for kind in FAULTS]
    scans = list(map(scan_of, volumes + spoiled))
    on_cpu = parse_baseline(baseline_files(baseline), "cpu")
    expected = [cpu.assess(scan, each).verdict for each in (None, on_cpu) for scan in scans]
    found = [*_together(tested, scans, None), *_together(tested, scans, baseline)]
    differing = sum(not _agree(*pair) for pair in zip(expected, found, strict=True))
    print(f"Verdicts that differ from the CPU's: {differing} of {len(found)}")

    usual = scan_of(stack())
    alone = median_seconds(lambda: tested.assess(usual, baseline))
    together = median_seconds(lambda: _together(tested, [usual] * 16, baseline), 3) / 16
    print(f"30×256×256: {alone * 1000:.0f} ms alone, {together * 1000:.0f} ms each in a queue")
    sys.exit(int(differing > 0))


def _together(assessor: Assessor, scans: list[Scan], baseline: Baseline | None) -> list[Verdict]:
    with ThreadPoolExecutor(SERIES_AT_ONCE["cuda"]) as lanes:
        return list(lanes.map(lambda scan: assessor.assess(scan, baseline).verdict, scans))


def _agree(one: Verdict, other: Verdict) -> bool:
    kinds = [[finding.kind for finding in verdict.findings[:1]] for verdict in (one, other)]
    return kinds[0] == kinds[1] and abs(one.score - other.score) < TOLERANCE


if __name__ == "__main__":
    main()
