"""What `backfill` has brought, and which days it has finished."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from sqlite_utils import Database

from mriqc_daemon.records.errors import UserError

WITH_IMAGES = """FROM series INDEXED BY series_with_images
    WHERE NOT purged AND EXISTS (SELECT 1 FROM backfilled WHERE series_id = series.id)"""


def is_node_running(root: Path) -> bool:
    """A node holds a lock on its data directory."""
    with _tried_lock(root) as is_free:
        return not is_free


@contextmanager
def alone(root: Path) -> Iterator[None]:
    """Two at once would double the load, and could remove each other's files."""
    with _tried_lock(root / "images") as is_free:
        if not is_free:
            raise UserError(f"Another backfill is already running on {root}.")
        yield


def is_live_work_waiting(db: Database) -> bool:
    """A series is queued from its first image on, so this covers those still arriving."""
    sql = "SELECT 1 FROM series WHERE due_at IS NOT NULL AND origin != 'backfill'"
    return db.execute(sql).fetchone() is not None


def count_with_images(db: Database) -> int:
    sql = f"SELECT count(*) {WITH_IMAGES}"
    return int(db.execute(sql).fetchone()[0])


def learnt_from(db: Database) -> list[tuple[int, str]]:
    """The ID and UID of each series whose images have done their work."""
    return db.execute(
        f"""SELECT id, uid {WITH_IMAGES} AND final AND NOT EXISTS
        (SELECT 1 FROM protocol_series WHERE series_id = series.id AND NOT collected)"""
    ).fetchall()


def purge(db: Database, series_id: int) -> bool:
    """False if it is gone meanwhile."""
    db.execute("DELETE FROM instances WHERE series_id = ?", [series_id])
    return bool(db.execute("UPDATE series SET purged = 1 WHERE id = ?", [series_id]).rowcount)


def finished_days(db: Database, pacs: str) -> set[date]:
    rows = db.execute("SELECT day FROM backfilled_days WHERE pacs = ?", [pacs])
    return {date.fromisoformat(day) for (day,) in rows}


def finish_day(db: Database, pacs: str, day: date) -> None:
    db.execute("INSERT OR IGNORE INTO backfilled_days VALUES (?, ?)", [pacs, day.isoformat()])


@contextmanager
def _tried_lock(folder: Path) -> Iterator[bool]:
    descriptor, is_held = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = True
        yield is_held
    finally:
        os.close(descriptor)
