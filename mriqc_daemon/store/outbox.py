"""What is owed to each destination."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from sqlite_utils import Database

# SQLite uses the partial index only where a query repeats its condition.
OWED = "state IN ('queued', 'undeliverable')"
OF_SERIES = "report_id IN (SELECT id FROM reports WHERE series_id = :series)"
SELECT = """SELECT deliveries.id, destination, state, series.id, series.uid, reports.number,
        queued_at, refusals, problem, capture
    FROM deliveries JOIN reports ON reports.id = report_id JOIN series ON series.id = series_id"""


class State(StrEnum):
    QUEUED = "queued"
    DELIVERED = "delivered"
    UNDELIVERABLE = "undeliverable"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Delivery:
    id: int
    destination: str
    state: str
    series_id: int
    series_uid: str
    report_number: int
    queued_at: float
    refusals: int
    problem: str | None
    capture: bool
    """It is the report's picture, not the report itself."""

    @property
    def title(self) -> str:
        return f"{'The picture of report' if self.capture else 'Report'} {self.report_number}"


@dataclass(frozen=True)
class Backlog:
    queued: int = 0
    undeliverable: int = 0
    oldest_queued_at: float | None = None


def route(
    db: Database,
    series_id: int,
    destinations: Collection[str],
    now: float,
    with_capture: Collection[str] = (),
) -> None:
    """Owe the series' newest report to `destinations` and to all that may hold an earlier one.

    Those of them that are among `with_capture` are owed its picture too.
    """
    values = {"series": series_id}
    (newest,) = db.execute(
        "SELECT max(id) FROM reports WHERE series_id = :series", values
    ).fetchone()
    rows = list(db.query(f"SELECT * FROM deliveries WHERE {OF_SERIES}", values))
    names = {*destinations, *(row["destination"] for row in rows if row["offered"])}
    wanted = {(name, False) for name in names} | {(n, True) for n in names if n in with_capture}
    for row in rows:
        if row["state"] == State.CANCELLED:
            continue
        if row["report_id"] == newest and (row["destination"], row["capture"]) in wanted:
            wanted.remove((row["destination"], row["capture"]))
        elif row["state"] != State.DELIVERED:
            db.execute("UPDATE deliveries SET state = 'cancelled' WHERE id = ?", [row["id"]])
    for destination, capture in sorted(wanted):
        db.execute(
            """INSERT INTO deliveries (report_id, destination, capture, queued_at, due_at)
            VALUES (?, ?, ?, ?, ?)""",
            [newest, destination, capture, now, now],
        )


def cancel_all(db: Database, series_id: int) -> None:
    db.execute(
        f"UPDATE deliveries SET state = 'cancelled' WHERE {OF_SERIES} AND +{OWED}",
        {"series": series_id},
    )


def due(db: Database, destination: str, now: float, limit: int) -> list[Delivery]:
    rows = db.execute(
        f"""{SELECT} WHERE {OWED} AND destination = ? AND state = 'queued'
            AND deliveries.due_at <= ? ORDER BY deliveries.due_at LIMIT ?""",
        [destination, now, limit],
    )
    return [Delivery(*row) for row in rows]


def of_series(db: Database, series_id: int) -> list[Delivery]:
    rows = db.execute(f"{SELECT} WHERE series.id = ? ORDER BY deliveries.id", [series_id])
    return [Delivery(*row) for row in rows]


def troubled(db: Database) -> list[Delivery]:
    """The latest of those that are still owed after a refusal."""
    rows = db.execute(
        f"""{SELECT} WHERE deliveries.id IN (SELECT id FROM deliveries INDEXED BY deliveries_owed
            WHERE {OWED} AND problem IS NOT NULL) ORDER BY deliveries.id DESC LIMIT 50"""
    )
    return [Delivery(*row) for row in rows]


def offer(db: Database, delivery_id: int) -> bool:
    """Note that the report is about to be sent. False if it is no longer to be."""
    offered = db.execute(
        "UPDATE deliveries SET offered = 1 WHERE id = ? AND state = 'queued'", [delivery_id]
    )
    return offered.rowcount > 0


def mark_delivered(db: Database, delivery_id: int) -> None:
    db.execute(
        "UPDATE deliveries SET state = 'delivered', problem = NULL WHERE id = ?", [delivery_id]
    )


def mark_refused(db: Database, delivery_id: int, problem: str, retry_at: float | None) -> None:
    """With no `retry_at`, it is refused for good."""
    db.execute(
        """UPDATE deliveries SET refusals = refusals + 1, problem = :problem,
            state = iif(:at IS NULL, 'undeliverable', 'queued'), due_at = coalesce(:at, due_at)
        WHERE id = :id AND state = 'queued'""",
        {"id": delivery_id, "problem": problem, "at": retry_at},
    )


def retry_undeliverable(db: Database, series_uid: str | None, now: float) -> int:
    return db.execute(
        f"""UPDATE deliveries SET state = 'queued', refusals = 0, due_at = :now
        WHERE {OWED} AND state = 'undeliverable' AND (:uid IS NULL OR report_id IN
            (SELECT reports.id FROM reports JOIN series ON series.id = series_id WHERE uid = :uid))
        """,
        {"now": now, "uid": series_uid},
    ).rowcount


def backlogs(db: Database) -> dict[str, Backlog]:
    rows = db.execute(
        f"""SELECT destination, sum(state = 'queued'), sum(state = 'undeliverable'),
            min(queued_at) FILTER (WHERE state = 'queued')
        FROM deliveries WHERE {OWED} GROUP BY destination"""
    )
    return {destination: Backlog(*figures) for destination, *figures in rows}
