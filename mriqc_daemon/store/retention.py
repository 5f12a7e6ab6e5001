"""Forgetting: by age, and on request."""

from sqlite_utils import Database

from mriqc_daemon.records.series import Series
from mriqc_daemon.store.outbox import OWED
from mriqc_daemon.store.series import select

BATCH = 100
"""Rows a transaction, so that a sender never waits long for the writer."""
DONE_WITH = "NOT purged AND final AND NOT report_due AND status != 'failed'"
"""The series whose images the node no longer needs for a verdict or a report."""


def purge_images(db: Database, before: float, flagged_before: float) -> list[str]:
    """Drop a batch of judged series from the index. Returns their UIDs, to remove the files."""
    rows = db.execute(
        f"""UPDATE series SET purged = 1 WHERE id IN (SELECT id FROM series
            WHERE {DONE_WITH} AND last_image_at <
                iif(status = 'flagged' OR review = 'agreed', ?, ?) LIMIT {BATCH})
        RETURNING id, uid""",
        [flagged_before, before],
    ).fetchall()
    db.conn.executemany("DELETE FROM instances WHERE series_id = ?", [row[:1] for row in rows])
    return [uid for _, uid in rows]


def purge_reports(db: Database, before: float) -> list[tuple[str, int]]:
    """The same for reports that nobody is owed. Returns their series' UIDs and their numbers."""
    return db.execute(
        f"""UPDATE reports SET purged = 1 WHERE id IN (SELECT id FROM reports
            WHERE NOT purged AND created_at < ?
                AND NOT EXISTS (SELECT 1 FROM deliveries WHERE report_id = reports.id AND +{OWED})
                AND NOT (SELECT report_due FROM series WHERE id = series_id) LIMIT {BATCH})
        RETURNING (SELECT uid FROM series WHERE id = series_id), number""",
        [before],
    ).fetchall()


def purge_reports_of(db: Database, series_id: int) -> list[int]:
    """All of one series, whatever their age. Returns their numbers, to remove the files."""
    rows = db.execute(
        "UPDATE reports SET purged = 1 WHERE series_id = ? AND NOT purged RETURNING number",
        [series_id],
    )
    return [number for (number,) in rows]


def forget_identifiers(db: Database, before: float) -> int:
    """Blank a batch of results. One that still has files keeps what `erase` finds them by."""
    rows = db.execute(
        f"""UPDATE series SET anonymous = 1, patient_name = '', patient_id = '',
            patient_issuer = '', birth_date = '', accession_number = ''
        WHERE id IN (SELECT id FROM series WHERE NOT anonymous AND first_image_at < ? AND purged
            AND NOT EXISTS (SELECT 1 FROM reports WHERE series_id = series.id AND NOT purged)
            LIMIT {BATCH})
        RETURNING id""",
        [before],
    ).fetchall()
    db.conn.executemany("UPDATE judgements SET report_header = NULL WHERE series_id = ?", rows)
    return len(rows)


def uids_with_files(db: Database) -> tuple[list[str], list[str]]:
    """Of the series that have images, and of those that have reports."""
    with_images = db.execute("SELECT uid FROM series WHERE NOT purged")
    with_reports = db.execute(
        "SELECT uid FROM reports JOIN series ON series.id = series_id WHERE NOT reports.purged"
    )
    return [uid for (uid,) in with_images], [uid for (uid,) in with_reports]


def of_patient(db: Database, patient_id: str) -> list[Series]:
    return select(db, "WHERE patient_id = ? ORDER BY series.id", [patient_id])


def of_study(db: Database, study_uid: str) -> list[Series]:
    return select(db, "WHERE study_uid = ? ORDER BY series.id", [study_uid])


def erase(db: Database, series_id: int) -> None:
    """Every table that refers to a series lets go of it by a cascade."""
    db.execute("DELETE FROM series WHERE id = ?", [series_id])
