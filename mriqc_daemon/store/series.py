"""Reading series and what was decided about them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.identity import Patient, Scanner, Study
from mriqc_daemon.records.series import Origin, Series
from mriqc_daemon.records.verdict import FindingKind, Status, Verdict

Parameters = Sequence[Any] | dict[str, Any]

COLUMNS = "series.*, manufacturer, model, serial_number, station_name"
TABLES = "series JOIN scanners ON scanners.id = series.scanner_id"


@dataclass(frozen=True)
class Instance:
    uid: str
    sop_class_uid: str


@dataclass(frozen=True)
class StoredJudgement:
    verdict: Verdict
    acquisition: Acquisition
    notes: tuple[str, ...]
    report_header: bytes | None
    judged_at: float


def select(db: Database, clauses: str, parameters: Parameters = ()) -> list[Series]:
    """For the modules of this package: `clauses` is SQL from WHERE or JOIN onwards."""
    return [from_row(r) for r in db.query(f"SELECT {COLUMNS} FROM {TABLES} {clauses}", parameters)]


def by_id(db: Database, series_id: int) -> Series | None:
    return next(iter(select(db, "WHERE series.id = ?", [series_id])), None)


def by_uid(db: Database, uid: str) -> Series | None:
    return next(iter(select(db, "WHERE series.uid = ?", [uid])), None)


def all_with_verdicts(db: Database) -> Iterator[tuple[Series, Verdict | None]]:
    """In the order of arrival, one at a time."""
    for row in db.query(
        f"SELECT {COLUMNS}, verdict FROM {TABLES}"
        " LEFT JOIN judgements ON judgements.series_id = series.id ORDER BY series.id"
    ):
        yield from_row(row), row["verdict"] and msgspec.json.decode(row["verdict"], type=Verdict)


def judgement(db: Database, series_id: int) -> StoredJudgement | None:
    row = db.execute(
        """SELECT verdict, acquisition, notes, report_header, judged_at
        FROM judgements WHERE series_id = ?""",
        [series_id],
    ).fetchone()
    if row is None:
        return None
    return StoredJudgement(
        msgspec.json.decode(row[0], type=Verdict),
        msgspec.json.decode(row[1], type=Acquisition),
        msgspec.json.decode(row[2], type=tuple[str, ...]),
        *row[3:],
    )


def notes(db: Database, series_id: int) -> tuple[str, ...]:
    row = db.execute("SELECT notes FROM judgements WHERE series_id = ?", [series_id]).fetchone()
    return msgspec.json.decode(row[0], type=tuple[str, ...]) if row else ()


def instances(db: Database, series_id: int, *, with_missed: bool = False) -> list[Instance]:
    """The newest last. None are left once the series is purged."""
    rows = db.execute(
        """SELECT uid, sop_class_uid FROM instances
        WHERE series_id = ? AND (revision OR ?) ORDER BY revision""",
        [series_id, with_missed],
    )
    return [Instance(*row) for row in rows]


def scanners(db: Database) -> dict[int, tuple[Scanner, float]]:
    """By ID, oldest first: each scanner, and when its last image came."""
    rows = db.query("SELECT * FROM scanners ORDER BY id")
    return {row["id"]: (_scanner(row), row["last_image_at"]) for row in rows}


def from_row(row: Mapping[str, Any]) -> Series:
    return Series(
        id=row["id"],
        uid=row["uid"],
        number=row["number"],
        description=row["description"],
        source=row["source"],
        origin=Origin(row["origin"]),
        patient=Patient(
            row["patient_name"], row["patient_id"], row["patient_issuer"], row["birth_date"]
        ),
        study=Study(
            row["study_uid"], row["accession_number"], row["study_description"], row["study_date"]
        ),
        corrections=row["corrections"],
        scanner_id=row["scanner_id"],
        scanner=_scanner(row),
        instances=row["instances"],
        first_image_at=row["first_image_at"],
        last_image_at=row["last_image_at"],
        revision=row["revision"],
        quiet=bool(row["quiet"]),
        final=bool(row["final"]),
        purged=bool(row["purged"]),
        status=row["status"] and Status(row["status"]),
        reason=row["reason"],
        finding=row["finding"] and FindingKind(row["finding"]),
    )


def _scanner(row: Mapping[str, Any]) -> Scanner:
    return Scanner(row["manufacturer"], row["model"], row["serial_number"], row["station_name"])
