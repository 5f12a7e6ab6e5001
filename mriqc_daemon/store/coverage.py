"""How each protocol is faring, from its latest series only, so that history costs nothing.

"Latest" is by acquisition, since a backfill files old series after new ones.
"""

from dataclasses import dataclass
from datetime import date

from sqlite_utils import Database

from mriqc_daemon.records.baseline import Rate, State

RECENT_SERIES = 100
CHARTED_SERIES = 5000
CHARTED_WEEKS = 20
COUNTS = "final AND origin = 'live' AND status IN ('passed', 'flagged')"


@dataclass(frozen=True)
class Activity:
    series_name: str
    """Of the latest series."""
    last_seen_at: float | None
    flagged: Rate
    """Of the live series that were judged."""
    agreed: Rate
    """Of the flags that were answered."""
    missed: int
    """Passed, but called bad."""


def activity(db: Database, protocol_id: int) -> Activity:
    *latest, judged, flagged, agreed, answered, missed = db.execute(
        f"""SELECT coalesce(description, ''), max(taken_at), count(*) FILTER (WHERE counts),
            count(*) FILTER (WHERE counts AND status = 'flagged'),
            count(*) FILTER (WHERE status = 'flagged' AND review = 'agreed'),
            count(review) FILTER (WHERE status = 'flagged'),
            count(*) FILTER (WHERE status = 'passed' AND review = 'agreed')
        FROM (SELECT description, taken_at, status, review, {COUNTS} AS counts
            FROM protocol_series JOIN series ON series.id = series_id
            WHERE protocol_id = ? ORDER BY taken_at DESC LIMIT {RECENT_SERIES})""",
        [protocol_id],
    ).fetchone()
    return Activity(latest[0], latest[1], Rate(flagged, judged), Rate(agreed, answered), missed)


def weekly_flags(db: Database, protocol_id: int) -> list[tuple[date, Rate]]:
    """By each week's Monday, the oldest first."""
    rows = db.execute(
        f"""SELECT date(taken_at, 'unixepoch', 'localtime', '-6 days', 'weekday 1') AS monday,
            sum(status = 'flagged'), count(*)
        FROM (SELECT series_id, taken_at FROM protocol_series WHERE protocol_id = ?
            ORDER BY taken_at DESC LIMIT {CHARTED_SERIES})
        JOIN series ON series.id = series_id WHERE {COUNTS}
        GROUP BY monday ORDER BY monday DESC LIMIT {CHARTED_WEEKS}""",
        [protocol_id],
    ).fetchall()
    return [(date.fromisoformat(monday), Rate(*counts)) for monday, *counts in reversed(rows)]


def most_recent(db: Database, count: int) -> set[int]:
    rows = db.execute(
        """SELECT id FROM protocols ORDER BY
            (SELECT max(taken_at) FROM protocol_series WHERE protocol_id = id) DESC LIMIT ?""",
        [count],
    )
    return {protocol_id for (protocol_id,) in rows}


def current_numbers(db: Database) -> dict[int, dict[State, int]]:
    """For each protocol, the numbers of its versions that are live or on their way."""
    numbers: dict[int, dict[State, int]] = {}
    for protocol_id, state, number in db.execute(
        """SELECT protocol_id, state, number FROM baselines
        WHERE state IN ('training', 'candidate', 'live')"""
    ):
        numbers.setdefault(protocol_id, {})[State(state)] = number
    return numbers
