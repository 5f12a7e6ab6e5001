"""What the physicist is told about a scanner or a baseline."""

from dataclasses import dataclass
from enum import StrEnum


class AlertKind(StrEnum):
    FLAG_RATE = "flag_rate"
    SOFTWARE = "software"
    UNUSABLE = "unusable"
    APPROVAL = "approval"
    TRAINING = "training"
    DRIFT = "drift"


@dataclass(frozen=True)
class Alert:
    kind: AlertKind
    scanner_id: int
    subject: str
    """One alert is open at a time for each kind, scanner and subject."""
    message: str
    since: float
    """When the trouble seems to have begun."""
    raised_at: float
    protocol_id: int | None = None
    id: int = 0
