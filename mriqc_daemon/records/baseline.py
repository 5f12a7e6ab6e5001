"""What is known of a site baseline without loading it."""

from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.records.verdict import FindingKind

PLAIN = 1.0
SEVERITIES = {0.25: "faint", 0.5: "mild", PLAIN: "plain"}
LEAST_DETECTION = 0.85
MOST_FALSE_ALARMS = 0.1
NOTABLE_SNR_LOSS = 0.1
NOTABLE_DISAGREEMENT = 0.2


class State(StrEnum):
    TRAINING = "training"
    FAILED = "failed"
    REJECTED = "rejected"
    CANDIDATE = "candidate"
    LIVE = "live"
    RETIRED = "retired"


class Role(StrEnum):
    TRAINED = "trained"
    HELD_OUT = "held_out"
    FALSE_ALARM = "false_alarm"
    OUTLIER = "outlier"


@dataclass(frozen=True)
class Rate:
    hits: int = 0
    of: int = 0

    @property
    def share(self) -> float:
        return self.hits / self.of if self.of else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        if not self.of:
            return 0, 1
        weight = NormalDist().inv_cdf(0.975) ** 2
        centre = self.hits + weight / 2
        margin = (weight * (self.hits * (1 - self.share) + weight / 4)) ** 0.5
        return max(0, centre - margin) / (self.of + weight), (centre + margin) / (self.of + weight)

    def __str__(self) -> str:
        return f"{self.hits} of {self.of} ({self.share:.0%})" if self.of else "none"


@dataclass(frozen=True)
class Trial:
    kind: FindingKind
    severity: float
    found: Rate


@dataclass(frozen=True)
class Acceptance:
    patients: int
    series: int
    outliers: int
    """Series so far from the rest that they are taken to be bad."""
    false_alarms: Rate
    """Among the held-out patients who are not `excused`."""
    trials: tuple[Trial, ...]
    snr: float | None
    """The median over the references."""
    original_snr: float | None = None
    """The same for the protocol's earliest baseline, so that small losses cannot add up unseen."""
    original_flags: Rate = Rate()
    """How many of the references that baseline flags."""
    excused: int = 0
    """Held-out patients who were flagged only for outliers."""

    @property
    def held_out_flags(self) -> Rate:
        return Rate(self.false_alarms.hits + self.excused, self.false_alarms.of + self.excused)

    def found(self, severity: float) -> Rate:
        rates = [trial.found for trial in self.trials if trial.severity == severity]
        return Rate(sum(rate.hits for rate in rates), sum(rate.of for rate in rates))

    @property
    def shortcomings(self) -> list[str]:
        """Why it may not go live by itself."""
        found, alarms = self.found(PLAIN), self.false_alarms
        if not (found.of and alarms.of):
            return ["No good held-out patients were left to test it on."]
        checks = {
            f"It finds {found} plain simulated faults, short of {LEAST_DETECTION:.0%}.": (
                found.share < LEAST_DETECTION
            ),
            f"It flags {alarms} good held-out patients, more than {MOST_FALSE_ALARMS:.0%}.": (
                alarms.share > MOST_FALSE_ALARMS
            ),
        }
        return [sentence for sentence, holds in checks.items() if holds]

    @property
    def warnings(self) -> list[str]:
        """Signs that approving it would make a worse scanner the new normal."""
        signs = []
        loss = 1 - self.snr / self.original_snr if self.snr and self.original_snr else 0
        if loss >= NOTABLE_SNR_LOSS:
            signs.append(f"SNR is {loss:.0%} lower than in the earliest baseline's references.")
        if self.original_flags.share >= NOTABLE_DISAGREEMENT:
            signs.append(f"The earliest baseline flags {self.original_flags} of these references.")
        return signs


@dataclass(frozen=True)
class Scope:
    """What a baseline has seen, and so may judge."""

    anchors: tuple[int, ...] = ()
    software: tuple[str, ...] = ()
    slices: int = 0
    """The usual number."""
    learnt_until: float = 0
    """When its newest reference was acquired."""

    def knows(self, software: str) -> bool:
        return not (software and self.software) or software in self.software


@dataclass(frozen=True)
class Version:
    id: int
    protocol_id: int
    number: int
    state: State
    created_at: float
    starts: int
    label: str
    scope: Scope
    acceptance: Acceptance | None
    problem: str | None
    hold: AlertKind | None
    watched_after: int
    live_at: float | None
    approved_by: str
    """Empty if it went live by itself."""

    @property
    def can_go_live(self) -> bool:
        return bool(self.hold) or self.state in (State.REJECTED, State.CANDIDATE, State.RETIRED)
