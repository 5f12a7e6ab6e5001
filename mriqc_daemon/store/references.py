"""The series that are kept to learn from, each under a keyed pseudonym."""

import hmac
from dataclasses import dataclass

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.baseline import Role
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.series import Series
from mriqc_daemon.store.series import select

BATCH = 50
MOST_OF_ONE_PATIENT = 2
"""In one protocol."""

CALLED_BAD = """EXISTS (SELECT 1 FROM current_answers AS answer
    WHERE answer.series_id = series.id AND choice != 'nothing_wrong')"""
PERSON = "pseudonym || issuer"
USABLE = f"""reference_series JOIN protocol_series USING (series_id, protocol_id)
    JOIN series ON series.id = series_id JOIN protocols ON protocols.id = protocol_id
    WHERE taken_at >= learn_since AND network = (SELECT network FROM learning)
        AND NOT {CALLED_BAD}"""
"""Decided at each use, so that an answer which comes or changes later still counts."""
IN_USE = """series_id IN (SELECT series_id FROM baseline_references
    JOIN baselines ON baselines.id = baseline_id WHERE state IN ('live', 'candidate'))"""


@dataclass(frozen=True)
class Pseudonym:
    """Digests. The last two are empty where the header was."""

    pseudonym: str
    issuer: str
    born: str


@dataclass(frozen=True)
class Facts:
    held_out: bool
    network: str
    software: str
    slices: int
    snr: float | None
    bytes: int


@dataclass(frozen=True)
class Kept:
    series_id: int
    person: str
    held_out: bool
    anchor_id: int
    software: str
    slices: int
    snr: float | None
    taken_at: float
    vouched_for: bool
    """It passed when it came, or a person saw nothing wrong with it."""
    flagged: bool = False
    """When it came."""


def pseudonym(db: Database, patient: Patient, study_uid: str = "") -> Pseudonym:
    """Without an ID that stands for one person, each exam counts as somebody else's."""
    (key,) = db.execute("SELECT key FROM learning").fetchone()
    who = ["patient", patient.id] if patient.is_identified else ["study", study_uid]

    def digest(*parts: str) -> str:
        return hmac.new(key, msgspec.json.encode([*who, *parts]), "sha256").hexdigest()[:32]

    return Pseudonym(
        digest(),
        patient.issuer and digest("issuer", patient.issuer),
        patient.birth_date and digest("born", patient.birth_date),
    )


def uncollected(db: Database) -> list[Series]:
    waiting = "series.id IN (SELECT series_id FROM protocol_series WHERE NOT collected)"
    return select(db, f"WHERE {waiting} AND final ORDER BY series.id LIMIT {BATCH}")


def mark_collected(db: Database, final: Series) -> bool:
    """False if it has been reopened, erased or collected since it was read."""
    sql = """UPDATE protocol_series SET collected = 1 WHERE series_id = ?1 AND NOT collected
        AND (SELECT final AND revision = ?2 FROM series WHERE id = ?1)"""
    return bool(db.execute(sql, [final.id, final.revision]).rowcount)


def add(db: Database, series_id: int, who: Pseudonym, facts: Facts, now: float) -> None:
    db.execute(
        """INSERT INTO reference_series SELECT series_id, protocol_id, :pseudonym, :issuer, :born,
            :held_out, :network, :software, :slices, :snr, :bytes, :now
        FROM protocol_series WHERE series_id = :id""",
        {"id": series_id, "now": now, **vars(who), **vars(facts)},
    )


def note_network(db: Database, network: str) -> None:
    """After an upgrade of the artefact network, the old one's references are of no use."""
    db.execute("UPDATE learning SET network = ?1 WHERE network != ?1", [network])


def usable(db: Database, protocol_id: int) -> list[Kept]:
    """The oldest first."""
    rows = db.query(
        f"""SELECT series_id, {PERSON} AS person, held_out, anchor_id, software, slices, snr,
            taken_at, status = 'passed' OR review IS 'nothing_wrong' AS vouched_for,
            status = 'flagged' AS flagged
        FROM {USABLE} AND protocol_id = ? ORDER BY series_id""",
        [protocol_id],
    )
    return msgspec.convert(list(rows), list[Kept], strict=False)


def patient_counts(db: Database) -> dict[int, int]:
    """For each protocol that is learning."""
    sql = f"SELECT protocol_id, count(DISTINCT {PERSON}) FROM {USABLE} AND learning GROUP BY 1"
    return dict(db.execute(sql).fetchall())


def of_baseline(db: Database, baseline_id: int) -> list[tuple[int, Role, bool]]:
    """Those still kept, in the order of acquisition, and whether each was called bad since."""
    rows = db.execute(
        f"""SELECT series_id, role, {CALLED_BAD} FROM baseline_references AS used
        JOIN protocol_series USING (series_id) JOIN series ON series.id = series_id
        WHERE used.baseline_id = ? ORDER BY taken_at, series_id""",
        [baseline_id],
    )
    return [(series_id, Role(role), bool(is_bad)) for series_id, role, is_bad in rows]


def of_pseudonym(db: Database, who: Pseudonym) -> list[tuple[Series, Pseudonym]]:
    """The series that have lost their identifiers but still have a reference."""
    rows = db.execute(
        """SELECT series_id, pseudonym, issuer, born FROM reference_series
        JOIN series ON series.id = series_id WHERE pseudonym = ? AND anonymous""",
        [who.pseudonym],
    ).fetchall()
    return [(select(db, "WHERE series.id = ?", row[:1])[0], Pseudonym(*row[1:])) for row in rows]


def ids(db: Database) -> set[int]:
    return {series_id for (series_id,) in db.execute("SELECT series_id FROM reference_series")}


def total_bytes(db: Database) -> int:
    return int(db.execute("SELECT total(bytes) FROM reference_series").fetchone()[0])


def drop(db: Database, series_ids: list[int]) -> None:
    db.conn.executemany("DELETE FROM reference_series WHERE series_id = ?", zip(series_ids))


def of_protocol(db: Database, protocol_id: int) -> list[int]:
    return _ids(db, "SELECT series_id FROM reference_series WHERE protocol_id = ?", protocol_id)


def surplus(db: Database, protocol_id: int, most: int) -> list[int]:
    """All but a protocol's latest, and all but each patient's latest."""
    return _ids(
        db,
        f"""SELECT series_id FROM (SELECT series_id,
                row_number() OVER (ORDER BY taken_at DESC, series_id DESC) AS place,
                row_number() OVER (PARTITION BY {PERSON}
                    ORDER BY {CALLED_BAD}, taken_at DESC, series_id DESC) AS own_place
            FROM reference_series JOIN protocol_series USING (series_id, protocol_id)
            JOIN series ON series.id = series_id WHERE protocol_id = ? AND NOT {IN_USE})
        WHERE place > ? OR own_place > {MOST_OF_ONE_PATIENT}""",
        protocol_id,
        most,
    )


def beyond_budget(db: Database, budget_bytes: int) -> list[int]:
    """The oldest go first, but those that a protocol is waiting on go last."""
    if total_bytes(db) <= budget_bytes:
        return []
    return _ids(
        db,
        f"""SELECT series_id FROM (SELECT series_id, sum(bytes) OVER (
                ORDER BY learning DESC, {IN_USE} DESC, taken_at DESC, series_id DESC) AS running
            FROM reference_series JOIN protocol_series USING (series_id, protocol_id)
            JOIN protocols ON protocols.id = protocol_id)
        WHERE running > ?""",
        budget_bytes,
    )


def collected_before(db: Database, before: float) -> list[int]:
    return _ids(db, "SELECT series_id FROM reference_series WHERE collected_at < ?", before)


def _ids(db: Database, sql: str, *parameters: float) -> list[int]:
    return [series_id for (series_id,) in db.execute(sql, parameters)]
