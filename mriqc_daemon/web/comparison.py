"""What a series is shown beside: another try at it, or a typical good one of its protocol."""

from dataclasses import dataclass

from sqlite_utils import Database

from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.verdict import FindingKind, Status
from mriqc_daemon.store import protocols, repeats, series, worklist
from mriqc_daemon.store.worklist import Item

CLEAR_DIFFERENCE = 0.5
"""In score, which is in standard deviations of good series."""


@dataclass(frozen=True)
class Companion:
    series_id: int
    series_uid: str
    title: str
    remark: str
    is_try: bool


def companions(db: Database, item: Item) -> list[Companion]:
    """The other tries, the latest first, and then the typical series."""
    own = item.series.id
    tries = worklist.items(db, (each.id for each in repeats.tries(db, own)))
    found = [
        Companion(
            other.series.id,
            other.series.uid,
            f"{'Repeat' if place else 'First try'}, series {other.series.number}",
            _which_is_better(db, item, other),
            is_try=True,
        )
        for place, other in reversed(list(enumerate(tries)))
        if other.series.id != own
    ]
    protocol = protocols.of_series(db, own)
    typical = protocol and protocols.typical_series(db, protocol.id, unlike=own)
    if typical and typical.id not in (each.series.id for each in tries):
        remark = "From this exam" if typical.study == item.series.study else "From another exam"
        found.append(Companion(typical.id, typical.uid, "Typical good series", remark, False))
    return found


def _which_is_better(db: Database, one: Item, other: Item) -> str:
    if partial := next((each for each in (other, one) if each.outdated), None):
        return f"Series {partial.series.number} is still arriving."
    (faults, score), (other_faults, other_score) = _badness(db, one), _badness(db, other)
    if faults == other_faults and abs(score - other_score) < CLEAR_DIFFERENCE:
        return f"Series {one.series.number} and {other.series.number} are much the same."
    better, worse = (one, other) if (faults, score) < (other_faults, other_score) else (other, one)
    return f"Series {better.series.number} is better than series {worse.series.number}."


def _badness(db: Database, item: Item) -> tuple[tuple[bool, bool], float]:
    """A person's word counts before the verdict, and the verdict before the score."""
    is_bad = item.series.status is Status.FLAGGED
    if item.answer and item.answer.series_id == item.series.id:
        is_bad = item.answer.choice is not Choice.NOTHING_WRONG
    lacks_images = is_bad and any(f.kind is FindingKind.INCOMPLETE for f in item.findings)
    judgement = series.judgement(db, item.series.id)
    return (is_bad, lacks_images), (judgement and judgement.verdict.score) or 0.0
