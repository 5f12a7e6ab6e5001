"""A verdict, and any person's review of it, as a code and in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from pydicom.sr.coding import Code

from mriqc_daemon.dicom.report import codes
from mriqc_daemon.records.report import Review
from mriqc_daemon.records.verdict import Finding, FindingKind, Status, Verdict


@dataclass(frozen=True)
class Outcome:
    code: Code
    label: str
    detail: str
    """What follows the label in the Series Description."""
    sentence: str


def outcome_of(verdict: Verdict, review: Review | None) -> Outcome:
    if review is Review.NOTHING_WRONG:
        sentence = "A person looked at the series and found nothing wrong."
        return Outcome(codes.MEETS_STANDARD, "passed", "nothing wrong on review", sentence)
    if verdict.status is Status.FLAGGED:
        kinds = ", ".join(dict.fromkeys(f.kind.replace("_", " ") for f in verdict.findings))
        code = codes.UNUSABLE if _is_all_blank(verdict) else codes.BELOW_STANDARD
        return Outcome(code, "flagged", kinds, f"The automatic check found: {kinds}.")
    if review is Review.AGREED:
        sentence = "A person found a fault that the automatic check did not."
        return Outcome(codes.BELOW_STANDARD, "flagged", "fault seen on review", sentence)
    if verdict.status is Status.PASSED:
        sentence = "The automatic check found no fault."
        return Outcome(codes.MEETS_STANDARD, "passed", "no fault found", sentence)
    sentence = f"The quality of the series is unknown. {verdict.reason or ''}".strip()
    if verdict.status is Status.NOT_CHECKED:
        return Outcome(codes.NOT_ATTEMPTED, "not checked", "quality unknown", sentence)
    return Outcome(codes.FAILURE, "check failed", "quality unknown", sentence)


def series_description(outcome: Outcome, source_number: int | None) -> str:
    """Many viewers show this and nothing else of a report."""
    source = "" if source_number is None else f" series {source_number}"
    text = f"Auto QC{source} {outcome.label.upper()}: {outcome.detail}"
    return text if len(text) <= 64 else f"{text[:60].rpartition(',')[0]} ..."


def image_numbers(finding: Finding) -> str:
    """Such as `3, 11-14`."""
    return ", ".join(_runs(sorted({image.number for image in finding.images})))


def _runs(numbers: list[int]) -> Iterable[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _is_all_blank(verdict: Verdict) -> bool:
    blank = sum(len(f.slices) for f in verdict.findings if f.kind is FindingKind.BLANK)
    return 0 < blank >= sum(len(volume.slice_scores) for volume in verdict.volumes)
