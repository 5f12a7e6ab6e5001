"""What a structured report says beside the verdict."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from mriqc_daemon.records.verdict import ImageReference


class Review(StrEnum):
    """What a person made of a series."""

    AGREED = "agreed"
    """The series is bad: the flag was right, or a series that passed was called bad."""
    NOTHING_WRONG = "nothing_wrong"
    """The series is usable, whatever the detectors said."""


@dataclass(frozen=True)
class ReportIdentity:
    """With the same header and verdict, the same identity gives the same report."""

    sop_instance_uid: str
    series_instance_uid: str
    """Of the report's own series."""
    instance_number: int
    created: datetime
    """With its time zone."""
    predecessor_uids: tuple[str, ...] = ()
    """The earlier reports in the same study that this one supersedes."""
    images: tuple[ImageReference, ...] = ()
    """Every instance received."""
    review: Review | None = None
    notes: tuple[str, ...] = ()
    """Remarks that are no part of the verdict, such as protocol deviations."""
    predecessor_series_uids: tuple[str, ...] = ()
    """The series of each predecessor."""
