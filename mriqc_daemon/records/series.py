"""A series as the node holds it, and as users' scripts see it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from mriqc_daemon.records.identity import Patient, Scanner, Study
from mriqc_daemon.records.verdict import Detectors, FindingKind, Status, Verdict


class Origin(StrEnum):
    """Only a live series is reported, counted, or shown to radiographers."""

    LIVE = "live"
    PHANTOM = "phantom"
    BACKFILL = "backfill"


@dataclass(frozen=True)
class Series:
    """Times are seconds since the epoch, by this machine's clock."""

    id: int
    uid: str
    number: str
    description: str
    source: str
    """The calling AE title."""
    origin: Origin
    patient: Patient
    study: Study
    corrections: int
    """How often a re-send changed its patient or study."""
    scanner_id: int
    scanner: Scanner
    instances: int
    first_image_at: float
    last_image_at: float
    revision: int
    """Grows whenever the series needs judging again."""
    quiet: bool
    """Its quiet period has passed."""
    final: bool
    purged: bool
    """Its images are gone."""
    status: Status | None
    reason: str | None
    finding: FindingKind | None
    """The worst one."""


def series_record(
    series_instance_uid: str | None,
    source: str,
    instances: int,
    verdict: Verdict | None,
    *,
    final: bool,
    **more: object,
) -> dict[str, Any]:
    """The record that `--json` prints. Its keys are a promise: add, but never rename."""
    return {
        "series_instance_uid": series_instance_uid,
        "source": source,
        "status": verdict and verdict.status,
        "reason": verdict and verdict.reason,
        "final": final,
        "instances": instances,
        "stacks": verdict.stacks if verdict else (),
        "score": verdict and verdict.score,
        "threshold": verdict and verdict.threshold,
        "findings": verdict.findings if verdict else (),
        "detectors": verdict.detectors if verdict else Detectors(),
        "measurements": verdict and verdict.measurements,
        "baseline": verdict and verdict.baseline,
        "model_version": verdict and verdict.model_version,
        **more,
    }
