"""How many series had to be acquired again, and out of how many."""

from dataclasses import dataclass

from sqlite_utils import Database

from mriqc_daemon.records.verdict import FindingKind


@dataclass(frozen=True)
class Lost:
    """An acquisition that was done over."""

    protocol_id: int
    reason: FindingKind | None
    duration_s: float | None


def acquired(db: Database, start: float, end: float) -> list[tuple[int, int, int]]:
    """Scanner, protocol and count. Nobody could answer for a backfilled series, so none counts."""
    return db.execute(
        """SELECT scanner_id, id, (SELECT count(*) FROM protocol_series AS taken
            WHERE protocol_id = protocols.id AND taken_at >= ? AND taken_at < ?
            AND NOT EXISTS (SELECT 1 FROM backfilled WHERE series_id = taken.series_id))
        FROM protocols""",
        [start, end],
    ).fetchall()


def lost(db: Database, start: float, end: float) -> list[Lost]:
    """Confirmed by the answer "repeated", or by "this is bad" on a series that has a later try.

    Reconstructions of one acquisition are series of their own, but only the first took any time.
    """
    rows = db.execute(
        """SELECT protocol_id, finding, iif(series.id = min(series.id) OVER (PARTITION BY
                series.study_uid, ifnull(acquisition ->> 'acquired_at', series.id),
                acquisition ->> 'repetition_time_ms'), acquisition ->> 'duration_s', 0)
        FROM answers INDEXED BY answers_confirming_repeats
        CROSS JOIN protocol_series USING (series_id) CROSS JOIN judgements USING (series_id)
        CROSS JOIN series ON series.id = answers.series_id
        WHERE standing AND choice IN ('repeated', 'bad') AND taken_at >= ? AND taken_at < ?
            AND (choice = 'repeated' OR EXISTS (SELECT 1 FROM repeats AS later
                WHERE later.first_id = series.id OR later.series_id > series.id AND later.first_id =
                    (SELECT first_id FROM repeats WHERE series_id = series.id)))""",
        [start, end],
    )
    return [Lost(key, kind and FindingKind(kind), seconds) for key, kind, seconds in rows]
