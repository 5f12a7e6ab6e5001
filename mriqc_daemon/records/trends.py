"""What is followed over time. Times are seconds since the epoch, by the scanner's clock."""

from dataclasses import dataclass
from enum import StrEnum


class Measure(StrEnum):
    SNR = "snr"
    GHOSTING = "ghosting"
    ARTEFACT = "artefact"
    TFC = "tfc"
    ICOCC = "icocc"

    @property
    def is_score(self) -> bool:
        """Scores are comparable only under one baseline."""
        return self not in (Measure.SNR, Measure.GHOSTING)

    @property
    def label(self) -> str:
        words = {Measure.GHOSTING: "ghosting", Measure.ARTEFACT: "artefact score"}
        return words.get(self, self.upper())


class Subject(StrEnum):
    PATIENTS = "patients"
    PHANTOM = "phantom"


@dataclass(frozen=True)
class Track:
    """One coil of one scanner, on patients or on a phantom."""

    id: int
    scanner_id: int
    coil: str
    subject: Subject
    reference_from: float
    """Exams before this are no part of what is normal."""

    @property
    def title(self) -> str:
        return (
            f"{self.subject.capitalize()}, {f'coil {self.coil}' if self.coil else 'unnamed coil'}"
        )


@dataclass(frozen=True, slots=True)
class Reading:
    """One measure of one series."""

    value: float
    acquired_at: float
    exam: str
    recipe: str
    baseline: str = ""
    patient_at_fault: bool = False
    backfilled: bool = False

    @property
    def like(self) -> tuple[str, str]:
        """Readings are comparable where this is equal."""
        return self.recipe, self.baseline


@dataclass(frozen=True)
class Drift:
    """Where one measure of one track stands."""

    measure: Measure
    evidence: float = 0
    """The cumulative sum as a share of its limit: an alert starts at 1."""
    alert: bool = False
    since: float | None = None
    """When the present run began."""
    exams: int = 0
    """In that run."""
    change: float = 0
    """Over its latest exams: a share of the reference, or for a score the difference."""


@dataclass(frozen=True)
class Deviation:
    parameter: str
    value: str
    usual: str

    @property
    def sentence(self) -> str:
        return f"Protocol deviation: {self.parameter} is {self.value}; usually {self.usual}."
