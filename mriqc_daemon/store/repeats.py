"""Links from each repeated acquisition to the first try."""

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records import repeats
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.verdict import Plane
from mriqc_daemon.store.series import select

MAX_EXAM_SERIES = 200
"""Only an exam's latest series are compared, so that a verdict's cost is bounded."""


def link(db: Database, series_id: int) -> None:
    """Call after each verdict and answer: work out the links within that series' exam afresh."""
    rows = db.execute(
        f"""SELECT sister.id, acquisition, json_extract(verdict, '$.stacks[0].plane'),
            json_extract(verdict, '$.stacks[0].slices'),
            iif(sister.review IS NULL, sister.status = 'flagged', sister.review = 'agreed')
        FROM series JOIN series AS sister USING (study_uid, patient_id, scanner_id)
            JOIN judgements ON judgements.series_id = sister.id
        WHERE series.id = ? AND series.study_uid != '' AND sister.status IN ('passed', 'flagged')
        ORDER BY sister.id DESC LIMIT {MAX_EXAM_SERIES}""",
        [series_id],
    ).fetchall()
    attempts = [
        repeats.Attempt(key, msgspec.json.decode(how, type=Acquisition), Plane(plane), slices, bad)
        for key, how, plane, slices, bad in reversed(rows)
        if plane
    ]
    db.execute("DELETE FROM repeats WHERE series_id = :id OR first_id = :id", {"id": series_id})
    db.conn.executemany("DELETE FROM repeats WHERE series_id = ?", [row[:1] for row in rows])
    db.conn.executemany("INSERT INTO repeats VALUES (?, ?)", repeats.link(attempts).items())


def tries(db: Database, series_id: int) -> list[Series]:
    """The first and its repeats, for any one of them. Just the series, if it has none."""
    row = db.execute("SELECT first_id FROM repeats WHERE series_id = ?", [series_id]).fetchone()
    return select(
        db,
        """WHERE series.id IN (SELECT :first UNION SELECT series_id FROM repeats
            WHERE first_id = :first) ORDER BY series.id != :first, series.id""",
        {"first": row[0] if row else series_id},
    )
