"""The scoring queue, and a series' steps from open to final."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.verdict import FindingKind, Verdict
from mriqc_daemon.store.series import select


@dataclass(frozen=True)
class Queued:
    series_id: int
    due_at: float
    crashes: int


def queue(db: Database, limit: int) -> list[Queued]:
    """Its head. Backfill comes after every other series, even one that is not due yet."""
    rows = db.execute(
        """SELECT id, due_at, crashes FROM series WHERE due_at IS NOT NULL
        ORDER BY origin = 'backfill', due_at LIMIT ?""",
        [limit],
    )
    return [Queued(*row) for row in rows]


def backlog(db: Database, now: float) -> tuple[int, float]:
    """How many series are due, and for how many seconds the first has been."""
    depth, oldest = db.execute(
        "SELECT count(*), min(due_at) FROM series WHERE due_at <= ? AND origin != 'backfill'", [now]
    ).fetchone()
    return depth, now - oldest if depth else 0.0


def count_open(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM series WHERE NOT final").fetchone()[0])


def hasten(db: Database, series_uid: str, now: float) -> None:
    db.execute(
        "UPDATE series SET due_at = max(:now, rest_until) WHERE uid = :uid AND due_at > :now",
        {"now": now, "uid": series_uid},
    )


def record(
    db: Database,
    series: Series,
    verdict: Verdict,
    acquisition: Acquisition,
    notes: Sequence[str],
    report_header: bytes | None,
    *,
    withheld: bool,
    now: float,
    rest_until: float,
) -> bool:
    """Keep the verdict on `series` as it was when taken. True if nothing has come since."""
    kinds = [finding.kind for finding in verdict.findings]
    row = db.execute(
        """UPDATE series SET status = :status, reason = :reason, finding = :finding,
            incomplete = :incomplete, withheld = :withheld, rest_until = :rest, crashes = 0,
            due_at = iif(revision = :revision, NULL, max(due_at, :rest))
        WHERE id = :id RETURNING due_at IS NULL""",
        {
            "id": series.id,
            "revision": series.revision,
            "status": verdict.status,
            "reason": verdict.reason,
            "finding": kinds[0] if kinds else None,
            "incomplete": FindingKind.INCOMPLETE in kinds,
            "withheld": withheld,
            "rest": rest_until,
        },
    ).fetchone()
    if row is None:  # erased meanwhile
        return False
    db.execute(
        "INSERT OR REPLACE INTO judgements VALUES (?, ?, ?, ?, ?, ?)",
        [series.id, now, _json(acquisition), _json(notes), report_header, _json(verdict)],
    )
    return bool(row[0])


def record_crash(db: Database, series_id: int, now: float) -> int:
    """Send the series to the back of the queue. Returns its crashes in a row."""
    row = db.execute(
        "UPDATE series SET crashes = crashes + 1, due_at = ? WHERE id = ? RETURNING crashes",
        [now, series_id],
    ).fetchone()
    return row[0] if row else 0


def settle(db: Database, silent_since: float, held: Mapping[str, float], now: float) -> None:
    """Close the series silent since then, or since the earlier time `held` has for their sender."""
    db.execute(
        """UPDATE series SET quiet = 1 WHERE NOT final AND NOT quiet AND last_image_at <=
            coalesce((SELECT value FROM json_each(?) WHERE key = source), ?)""",
        [_json(held), silent_since],
    )
    db.execute(
        """UPDATE series SET due_at = :now
        WHERE NOT final AND quiet AND (due_at > :now OR due_at IS NULL AND withheld)""",
        {"now": now},
    )


def finalise(db: Database) -> list[Series]:
    """Make final each closed series whose verdict is up to date. Returns those with news."""
    ready = "NOT final AND quiet AND due_at IS NULL AND NOT withheld"
    news = select(db, f"WHERE {ready} AND final_status IS NOT status")
    db.execute(
        f"""UPDATE series SET final = 1, final_status = status, report_due = origin = 'live'
        WHERE {ready}"""
    )
    return news


def retry_failed(db: Database, series_uid: str | None, now: float) -> int:
    """Queue one failed series again, or all of them. Returns how many."""
    return db.execute(
        """UPDATE series SET due_at = :now, revision = revision + 1, crashes = 0, final = 0
        WHERE NOT purged AND status = 'failed' AND coalesce(uid = :uid, 1)""",
        {"now": now, "uid": series_uid},
    ).rowcount


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
