"""Findings in plain words."""

from collections.abc import Iterable
from itertools import groupby

from mriqc_daemon.records.verdict import Finding, FindingKind

NAMES = {
    FindingKind.MOTION: "Motion",
    FindingKind.GHOSTING: "Ghosting",
    FindingKind.NOISE: "Noise",
    FindingKind.SPIKE: "Spike stripes",
    FindingKind.ZIPPER: "RF zipper",
    FindingKind.WRAP_AROUND: "Wrap-around",
    FindingKind.SIGNAL_LOSS: "Signal loss",
    FindingKind.INCOMPLETE: "Images missing",
    FindingKind.BLANK: "No signal",
    FindingKind.UNUSUAL: "Unlike this protocol's good series",
}
MAX_RUNS = 4


def describe(finding: Finding) -> str:
    """A sentence such as "Motion in images 11 to 14.", in the scanner's own numbers."""
    name = NAMES[finding.kind]
    if finding.kind in (FindingKind.INCOMPLETE, FindingKind.UNUSUAL) or not finding.slices:
        return f"{name}."
    noun = "image" if finding.images else "slice"
    numbers = {image.number for image in finding.images} or {at + 1 for at in finding.slices}
    return f"{name} in {noun}{'s' * (len(numbers) > 1)} {number_runs(numbers)}."


def number_runs(numbers: Iterable[int]) -> str:
    """Such as "2, 3 and 11 to 14"."""
    ordered = sorted(numbers)
    parts = []
    for _, pairs in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else list(map(str, run))
    if len(parts) > MAX_RUNS:
        return f"{ordered[0]} to {ordered[-1]} ({len(ordered)} of them)"
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
