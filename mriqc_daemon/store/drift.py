"""Observations of each scanner, and where its control charts stand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlite_utils import Database

from mriqc_daemon.records.trends import Drift, Measure, Reading, Subject, Track

TRACK = "tracks.id, scanner_id, coil, subject, reference_from"


@dataclass(frozen=True)
class Observation:
    series_id: int
    track_id: int
    acquired_at: float
    exam: str
    recipe: str
    baseline: str
    software: str
    patient_at_fault: bool
    values: Mapping[Measure, float | None]


def unobserved(db: Database, limit: int) -> list[int]:
    return [row[0] for row in db.execute("SELECT series_id FROM unobserved LIMIT ?", [limit])]


def forget(db: Database, series_id: int) -> None:
    """Take the series off the queue, with whatever an earlier verdict left."""
    db.execute("DELETE FROM unobserved WHERE series_id = ?", [series_id])
    db.execute(
        "UPDATE tracks SET stale = 1 WHERE id = "
        "(SELECT track_id FROM observations WHERE series_id = ?)",
        [series_id],
    )
    db.execute("DELETE FROM observations WHERE series_id = ?", [series_id])


def touch_track(db: Database, scanner_id: int, coil: str, subject: Subject) -> int:
    """The ID of that track, which is made if need be, and is stale from now on."""
    track_id: int = db.execute(
        """INSERT INTO tracks (scanner_id, coil, subject) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET stale = 1 RETURNING id""",
        [scanner_id, coil, subject],
    ).fetchone()[0]
    return track_id


def add(db: Database, observation: Observation) -> None:
    db.execute(
        """INSERT INTO observations VALUES (
            :series_id, :track_id, :acquired_at, :exam, :recipe, :baseline, :software,
            :patient_at_fault, EXISTS (SELECT 1 FROM backfilled WHERE series_id = :series_id),
            :snr, :ghosting, :artefact, :tfc, :icocc)""",
        vars(observation) | {measure.value: observation.values[measure] for measure in Measure},
    )


def tracks(db: Database, *, only_stale: bool = False) -> list[Track]:
    rows = db.execute(
        f"SELECT {TRACK} FROM tracks WHERE stale >= ? ORDER BY scanner_id, subject, coil",
        [only_stale],
    )
    return [_track(row) for row in rows]


def track(db: Database, track_id: int) -> Track | None:
    row = db.execute(f"SELECT {TRACK} FROM tracks WHERE id = ?", [track_id]).fetchone()
    return _track(row) if row else None


def set_reference_from(db: Database, track_id: int, moment: float) -> None:
    db.execute("UPDATE tracks SET reference_from = ?, stale = 1 WHERE id = ?", [moment, track_id])


def recent(db: Database, track_id: int, measure: Measure, limit: int) -> list[Reading]:
    """Of the track's latest series, the oldest first."""
    rows = db.execute(
        f"""SELECT {_reading_columns(measure)} FROM observations WHERE track_id = ?
        ORDER BY acquired_at DESC LIMIT ?""",
        [track_id, limit],
    ).fetchall()
    return [Reading(*row) for row in reversed(rows) if row[0] is not None]


def earliest_like(db: Database, of: Track, measure: Measure, like: Reading) -> Iterator[Reading]:
    rows = db.execute(
        f"""SELECT {_reading_columns(measure)} FROM observations INDEXED BY observations_alike
        WHERE track_id = ? AND recipe = ? AND acquired_at >= ? AND {measure} IS NOT NULL
            AND {_baseline(measure)} = ? ORDER BY acquired_at""",
        [of.id, like.recipe, of.reference_from, like.baseline],
    )
    return (Reading(*row) for row in rows)


def software_changes(db: Database, track_id: int, limit: int) -> list[tuple[float, str]]:
    """When each version but the first appeared among the track's latest series."""
    return db.execute(
        """SELECT min(acquired_at), software FROM (SELECT acquired_at, software FROM observations
            WHERE track_id = ? ORDER BY acquired_at DESC LIMIT ?)
        WHERE software != '' GROUP BY software ORDER BY 1""",
        [track_id, limit],
    ).fetchall()[1:]


def latest(db: Database, track_id: int, limit: int) -> list[dict[str, Any]]:
    """Whole rows for a table, the latest first."""
    sql = "SELECT * FROM observations WHERE track_id = ? ORDER BY acquired_at DESC LIMIT ?"
    return list(db.query(sql, [track_id, limit]))


def last_seen(db: Database, track_id: int) -> float | None:
    moment: float | None = db.execute(
        "SELECT max(acquired_at) FROM observations WHERE track_id = ?", [track_id]
    ).fetchone()[0]
    return moment


def drifts(db: Database, track_id: int) -> list[Drift]:
    rows = db.execute(
        """SELECT measure, evidence, alert, since, exams, change FROM drifts WHERE track_id = ?
        ORDER BY rowid""",
        [track_id],
    )
    return [Drift(Measure(row[0]), row[1], bool(row[2]), *row[3:]) for row in rows]


def has_drifted(db: Database, scanner_id: int) -> bool:
    sql = "SELECT 1 FROM drifts JOIN tracks ON id = track_id WHERE scanner_id = ? AND alert"
    return db.execute(sql, [scanner_id]).fetchone() is not None


def set_drifts(db: Database, track_id: int, found: Sequence[Drift]) -> None:
    db.execute("UPDATE tracks SET stale = 0 WHERE id = ?", [track_id])
    db.execute("DELETE FROM drifts WHERE track_id = ?", [track_id])
    db.conn.executemany(
        "INSERT INTO drifts VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(track_id, *astuple(drift)) for drift in found],
    )


def _track(row: Sequence[Any]) -> Track:
    return Track(row[0], row[1], row[2], Subject(row[3]), row[4])


def _baseline(measure: Measure) -> str:
    return "baseline" if measure.is_score else "''"


def _reading_columns(measure: Measure) -> str:
    baseline = _baseline(measure)
    return f"{measure}, acquired_at, exam, recipe, {baseline}, patient_at_fault, backfilled"
