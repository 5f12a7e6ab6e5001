"""Repeat analysis: how often, why, and at what cost in scanner time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise
from typing import TypeVar

from sqlite_utils import Database

from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store import protocols, repeat_counts

Key = TypeVar("Key", bound=Hashable)

UNFLAGGED = "not_flagged"
REASONS = (*FindingKind, UNFLAGGED)
COLUMNS = (
    *("month", "scanner", "protocol", "series", "repeats", "repeat_rate"),
    *("minutes_lost", "repeats_without_duration", *REASONS),
)


@dataclass
class Tally:
    series: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    minutes_lost: float = 0
    untimed: int = 0
    """Repeats whose header gives no duration, and which `minutes_lost` therefore lacks."""

    @property
    def repeats(self) -> int:
        return self.reasons.total()

    @property
    def rate(self) -> float:
        return self.repeats / self.series if self.series else 0


@dataclass(frozen=True)
class Row:
    start: datetime
    scanner_id: int
    protocol_id: int
    tally: Tally


def between(db: Database, start: datetime, end: datetime) -> list[Row]:
    """One row for each protocol that was used."""
    bounds = start.timestamp(), end.timestamp()
    rows = {
        protocol_id: Row(start, scanner_id, protocol_id, Tally(count))
        for scanner_id, protocol_id, count in repeat_counts.acquired(db, *bounds)
    }
    for lost in repeat_counts.lost(db, *bounds):
        tally = rows[lost.protocol_id].tally
        tally.reasons[lost.reason or UNFLAGGED] += 1
        tally.minutes_lost += (lost.duration_s or 0) / 60
        tally.untimed += lost.duration_s is None
    return [row for row in rows.values() if row.tally.series]


def by_month(db: Database, months: int, today: date) -> list[Row]:
    """This month and those before it, the earliest first."""
    following = 12 * today.year + today.month
    starts = [datetime(m // 12, m % 12 + 1, 1) for m in range(following - months, following + 1)]
    return [row for start, end in pairwise(starts) for row in between(db, start, end)]


def totals(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, Tally]:
    sums: dict[Key, Tally] = defaultdict(Tally)
    for row in rows:
        total = sums[key(row)]
        total.series += row.tally.series
        total.reasons += row.tally.reasons
        total.minutes_lost += row.tally.minutes_lost
        total.untimed += row.tally.untimed
    return dict(sums)


def table(db: Database, rows: Iterable[Row], scanners: Mapping[int, str]) -> list[list[object]]:
    """Under `COLUMNS`. Minutes are left empty, not zero, where no repeat gave its duration."""
    titles = {protocol.id: protocol.title for protocol in protocols.every(db)}
    return [
        [
            *(f"{row.start:%Y-%m}", scanners[row.scanner_id], titles[row.protocol_id]),
            *((tally := row.tally).series, tally.repeats, round(tally.rate, 4)),
            None if 0 < tally.untimed == tally.repeats else round(tally.minutes_lost, 1),
            tally.untimed,
            *(tally.reasons[reason] for reason in REASONS),
        ]
        for row in rows
    ]
