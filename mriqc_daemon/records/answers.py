"""What a radiographer says about a series."""

from dataclasses import dataclass
from enum import StrEnum

MAX_NOTE_LENGTH = 500


class Choice(StrEnum):
    REPEATED = "repeated"
    CANNOT_DO_BETTER = "cannot_do_better"
    KNOWN_IMPLANT = "known_implant"
    NOTHING_WRONG = "nothing_wrong"
    BAD = "bad"
    """Of a series that was not flagged."""

    @property
    def label(self) -> str:
        return "This is bad" if self is Choice.BAD else self.replace("_", " ").capitalize()

    @property
    def can_cover_exam(self) -> bool:
        return self in (Choice.CANNOT_DO_BETTER, Choice.KNOWN_IMPLANT)


@dataclass(frozen=True)
class Answer:
    series_id: int
    """The series it was given on."""
    choice: Choice | None
    """None withdraws the answer before."""
    account: str
    answered_at: float
    whole_exam: bool = False
    note: str = ""
