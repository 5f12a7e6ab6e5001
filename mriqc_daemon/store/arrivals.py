"""The index of received objects."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from sqlite_utils import Database

from mriqc_daemon.records.identity import Envelope, Scanner
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import outbox

IDENTITY = "patient_name, patient_id, patient_issuer, birth_date, study_uid, accession_number"


@dataclass(frozen=True)
class Known:
    """What the index already has of an arriving object's series."""

    series_id: int
    instances: int
    has_instance: bool
    same_identity: bool
    purged: bool
    anonymous: bool
    backfilled: bool
    sound: bool
    """Final, and neither failed, incomplete nor corrected: another copy cannot improve it."""


def look_up(db: Database, envelope: Envelope) -> Known | None:
    row = db.execute(
        f"""SELECT id, instances,
            EXISTS (SELECT 1 FROM instances WHERE series_id = series.id AND uid = ? AND revision),
            ({IDENTITY}) = (?, ?, ?, ?, ?, ?), purged, anonymous, origin = 'backfill',
            final AND status != 'failed' AND NOT incomplete AND NOT corrections
        FROM series WHERE uid = ?""",
        [envelope.sop_instance_uid, *_identity(envelope), envelope.series_instance_uid],
    ).fetchone()
    return Known(row[0], row[1], *map(bool, row[2:])) if row else None


def add_series(db: Database, envelope: Envelope, source: str, origin: Origin, now: float) -> int:
    scanner_id = _scanner_id(db, envelope.scanner)
    db.execute(
        "UPDATE scanners SET station_name = ?, last_image_at = ? WHERE id = ?",
        [envelope.scanner.station_name, now, scanner_id],
    )
    return _insert_series(db, envelope, source, origin, scanner_id, now)


def add_past_series(
    db: Database, envelopes: Collection[Envelope], source: str, origin: Origin, now: float
) -> int:
    """A series that came whole, and so needs no quiet period. It is no sign of life."""
    first = next(iter(envelopes))
    series_id = _insert_series(db, first, source, origin, _scanner_id(db, first.scanner), now)
    db.conn.executemany(
        "INSERT INTO instances VALUES (?, ?, ?, ?)",
        [(series_id, e.sop_instance_uid, e.sop_class_uid, n) for n, e in enumerate(envelopes, 1)],
    )
    db.execute(
        "UPDATE series SET instances = :n, revision = :n, due_at = :now, quiet = 1 WHERE id = :id",
        {"n": len(envelopes), "now": now, "id": series_id},
    )
    db.execute("INSERT INTO backfilled VALUES (?)", [series_id])
    return series_id


def _insert_series(
    db: Database, envelope: Envelope, source: str, origin: Origin, scanner_id: int, now: float
) -> int:
    series_id: int = db.execute(
        f"""INSERT INTO series (uid, number, description, source, origin, scanner_id,
            first_image_at, last_image_at, study_description, study_date, {IDENTITY})
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [
            envelope.series_instance_uid,
            envelope.series_number,
            envelope.series_description,
            source,
            origin,
            scanner_id,
            now,
            now,
            envelope.study.description,
            envelope.study.date,
            *_identity(envelope),
        ],
    ).fetchone()[0]
    return series_id


def add_instance(
    db: Database, series_id: int, envelope: Envelope, *, is_new: bool, now: float, due_at: float
) -> None:
    """Index an object whose file is on disk, and open its series to be judged from `due_at`."""
    revision, scanner_id = _reopen(db, series_id, is_new, now, due_at)
    db.execute(
        "INSERT OR REPLACE INTO instances VALUES (?, ?, ?, ?)",
        [series_id, envelope.sop_instance_uid, envelope.sop_class_uid, revision],
    )
    db.execute("UPDATE scanners SET last_image_at = ? WHERE id = ?", [now, scanner_id])


def ids_of_receivable(db: Database, series_uids: Collection[str]) -> dict[str, int]:
    """By UID: those of the series that are known, and that a further image would join."""
    rows = db.execute(
        """SELECT uid, series.id FROM json_each(?) JOIN series ON uid = value
        WHERE NOT purged AND origin != 'backfill'""",
        [json.dumps(list(series_uids))],
    )
    return dict(rows.fetchall())


def add_missed(db: Database, series_id: int, envelope: Envelope, now: float) -> None:
    """Index an object that was not kept, as revision 0, unless a copy of it was."""
    added = db.execute(
        """INSERT OR IGNORE INTO instances
        SELECT id, ?, ?, 0 FROM series WHERE id = ? AND NOT purged""",
        [envelope.sop_instance_uid, envelope.sop_class_uid, series_id],
    )
    if added.rowcount:
        _reopen(db, series_id, False, now, now)


def _reopen(db: Database, series_id: int, grew: bool, now: float, due_at: float) -> tuple[int, int]:
    """Returns its new revision, and its scanner's ID."""
    revision, scanner_id = db.execute(
        """UPDATE series SET instances = instances + ?, revision = revision + 1, last_image_at = ?,
            due_at = max(?, rest_until), crashes = 0, quiet = 0, final = 0, report_due = 0
        WHERE id = ? RETURNING revision, scanner_id""",
        [grew, now, due_at, series_id],
    ).fetchone()
    return revision, scanner_id


def correct_identity(db: Database, series_id: int, envelope: Envelope) -> None:
    """Take the envelope's patient and study, and let nothing more go out under the old ones."""
    db.execute(
        f"""UPDATE series SET ({IDENTITY}, study_description, study_date, corrections)
            = (?, ?, ?, ?, ?, ?, ?, ?, corrections + 1) WHERE id = ?""",
        [*_identity(envelope), envelope.study.description, envelope.study.date, series_id],
    )
    db.execute("UPDATE judgements SET report_header = NULL WHERE series_id = ?", [series_id])
    outbox.cancel_all(db, series_id)


def set_origin(db: Database, series_id: int, origin: Origin) -> None:
    """For a correction that turns a phantom into a patient, or a patient into a phantom."""
    db.execute("UPDATE series SET origin = ? WHERE id = ? AND NOT purged", [origin, series_id])


def _identity(envelope: Envelope) -> tuple[str, ...]:
    patient, study = envelope.patient, envelope.study
    return (
        patient.name,
        patient.id,
        patient.issuer,
        patient.birth_date,
        study.uid,
        study.accession_number,
    )


def _scanner_id(db: Database, scanner: Scanner) -> int:
    """A scanner is its serial number, which outlasts a renamed station, or else its station."""
    row = (
        db.execute(
            """SELECT id FROM scanners
            WHERE (manufacturer, model, serial_number) = (:manufacturer, :model, :serial_number)
                AND (serial_number != '' OR station_name = :station_name)""",
            vars(scanner),
        ).fetchone()
        or db.execute(
            """INSERT INTO scanners
            VALUES (NULL, :manufacturer, :model, :serial_number, :station_name, 0) RETURNING id""",
            vars(scanner),
        ).fetchone()
    )
    return int(row[0])
