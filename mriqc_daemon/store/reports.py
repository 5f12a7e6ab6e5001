"""The reports made on each series."""

from dataclasses import astuple, dataclass

from sqlite_utils import Database

from mriqc_daemon.records.report import Review
from mriqc_daemon.records.series import Series
from mriqc_daemon.store.series import select


@dataclass(frozen=True)
class Report:
    series_id: int
    number: int
    """Counted from 1 within the series; each supersedes the one before."""
    sop_instance_uid: str
    series_instance_uid: str
    study_uid: str
    digest: str
    created_at: float
    purged: bool = False


def next_due(db: Database) -> Series | None:
    """A final series whose report or destinations may be out of date."""
    return next(iter(select(db, "WHERE report_due AND final ORDER BY series.id LIMIT 1")), None)


def count_due(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM series WHERE report_due").fetchone()[0])


def review(db: Database, series_id: int) -> Review | None:
    row = db.execute("SELECT review FROM series WHERE id = ?", [series_id]).fetchone()
    return Review(row[0]) if row and row[0] else None


def set_review(db: Database, series_id: int, review: Review | None) -> None:
    db.execute("UPDATE series SET review = ?, report_due = final WHERE id = ?", [review, series_id])


def take(db: Database, series: Series, review: Review | None) -> bool:
    """Mark the series as reported, unless it has changed since it was read."""
    taken = db.execute(
        "UPDATE series SET report_due = 0 WHERE id = ? AND revision = ? AND review IS ?",
        [series.id, series.revision, review],
    )
    return taken.rowcount > 0


def of_series(db: Database, series_id: int) -> list[Report]:
    rows = db.execute(
        """SELECT series_id, number, sop_instance_uid, series_instance_uid, study_uid, digest,
            created_at, purged FROM reports WHERE series_id = ? ORDER BY number""",
        [series_id],
    )
    return [Report(*row) for row in rows]


def add(db: Database, report: Report) -> None:
    db.execute("INSERT INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(report))
