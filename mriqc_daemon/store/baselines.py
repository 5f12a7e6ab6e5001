"""The versions of each protocol's baseline."""

from collections.abc import Mapping

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.records.baseline import Acceptance, Role, Scope, State, Version
from mriqc_daemon.store.series import Parameters

NEWEST_SERIES = "(SELECT coalesce(max(id), 0) FROM series)"


def by_id(db: Database, baseline_id: int) -> Version | None:
    return next(iter(_select(db, "id = ?", [baseline_id])), None)


def of_protocol(db: Database, protocol_id: int) -> list[Version]:
    """The oldest first."""
    return _select(db, "protocol_id = ? ORDER BY number", [protocol_id])


def live_on(db: Database, scanner_id: int) -> list[Version]:
    on_scanner = "protocol_id IN (SELECT id FROM protocols WHERE scanner_id = ?)"
    return _select(db, f"state = 'live' AND {on_scanner}", [scanner_id])


def in_training(db: Database) -> Version | None:
    return next(iter(_select(db, "state = 'training' ORDER BY id LIMIT 1")), None)


def ids(db: Database) -> set[int]:
    return {baseline_id for (baseline_id,) in db.execute("SELECT id FROM baselines")}


def add(db: Database, protocol_id: int, state: State, now: float) -> Version:
    (baseline_id,) = db.execute(
        """INSERT INTO baselines (protocol_id, number, state, created_at)
        SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3 FROM baselines WHERE protocol_id = ?1
        RETURNING id""",
        [protocol_id, state, now],
    ).fetchone()
    return _select(db, "id = ?", [baseline_id])[0]


def count_start(db: Database, baseline_id: int, change: int = 1) -> None:
    db.execute("UPDATE baselines SET starts = starts + ? WHERE id = ?", [change, baseline_id])


def cancel_training(db: Database, protocol_id: int) -> None:
    db.execute("DELETE FROM baselines WHERE protocol_id = ? AND state = 'training'", [protocol_id])


def describe(
    db: Database,
    baseline_id: int,
    label: str,
    acceptance: Acceptance | None,
    roles: Mapping[int, Role],
) -> None:
    db.execute(
        "UPDATE baselines SET label = ?, acceptance = ? WHERE id = ?",
        [label, acceptance and msgspec.json.encode(acceptance).decode(), baseline_id],
    )
    db.conn.executemany(
        """INSERT INTO baseline_references SELECT ?, series_id, ?
        FROM reference_series WHERE series_id = ?""",
        [(baseline_id, role, series_id) for series_id, role in roles.items()],
    )


def set_scope(db: Database, baseline_id: int, scope: Scope) -> None:
    text = msgspec.json.encode(scope).decode()
    db.execute("UPDATE baselines SET scope = ? WHERE id = ?", [text, baseline_id])


def set_state(db: Database, baseline_id: int, state: State, problem: str | None = None) -> None:
    sql = "UPDATE baselines SET state = ?, problem = ? WHERE id = ?"
    db.execute(sql, [state, problem, baseline_id])


def set_hold(db: Database, baseline_id: int, hold: AlertKind | None) -> None:
    """Either way, the flags that it has raised so far no longer count against it."""
    db.execute(
        f"UPDATE baselines SET hold = ?, watched_after = {NEWEST_SERIES} WHERE id = ?",
        [hold, baseline_id],
    )


def retire(db: Database, protocol_id: int, state: State) -> None:
    db.execute(
        "UPDATE baselines SET state = 'retired', hold = NULL WHERE protocol_id = ? AND state = ?",
        [protocol_id, state],
    )


def make_live(db: Database, version: Version, who: str, now: float) -> None:
    retire(db, version.protocol_id, State.LIVE)
    db.execute(
        f"""UPDATE baselines SET state = 'live', live_at = ?, approved_by = ?, problem = NULL,
            watched_after = {NEWEST_SERIES} WHERE id = ?""",
        [now, who, version.id],
    )


def recent_exams(db: Database, version: Version, count: int) -> list[tuple[float, bool]]:
    """The latest first: when each was taken, and whether it has a flag that nobody agreed with.

    Missing and blank images are flagged whatever the baseline, so they say nothing about it.
    """
    return db.execute(
        """SELECT min(taken_at), max(status = 'flagged' AND review IS NOT 'agreed'
            AND finding NOT IN ('incomplete', 'blank'))
        FROM (SELECT * FROM protocol_series WHERE protocol_id = :protocol AND series_id > :after
            AND baseline_id = :id AND series_id NOT IN backfilled
            ORDER BY series_id DESC LIMIT 4 * :count)
        JOIN series ON series.id = series_id WHERE final AND origin = 'live'
        GROUP BY study_uid ORDER BY max(series_id) DESC LIMIT :count""",
        {
            "protocol": version.protocol_id,
            "after": version.watched_after,
            "id": version.id,
            "count": count,
        },
    ).fetchall()


def _select(db: Database, condition: str, parameters: Parameters = ()) -> list[Version]:
    rows = list(db.query(f"SELECT * FROM baselines WHERE {condition}", parameters))
    for row in rows:
        for column in ("scope", "acceptance"):
            row[column] = row[column] and msgspec.json.decode(row[column])
    return msgspec.convert(rows, list[Version])
