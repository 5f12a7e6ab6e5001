"""Erases one patient from the node."""

from dataclasses import dataclass

from sqlite_utils import Database

from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.series import Series
from mriqc_daemon.store import references, retention
from mriqc_daemon.store.directory import Store

SCRUB_TRIES = 15


@dataclass(frozen=True)
class Selection:
    """A criterion that is None matches anything."""

    patient_id: str | None = None
    issuer: str | None = None
    birth_date: str | None = None
    study_uid: str | None = None


def find(store: Store, wanted: Selection) -> list[Series]:
    """The series of one person. Raises UserError where that is not certain."""
    with store.read() as db:
        if wanted.study_uid:
            candidates = retention.of_study(db, wanted.study_uid)
        elif wanted.patient_id and Patient(id=wanted.patient_id).is_identified:
            candidates = retention.of_patient(db, wanted.patient_id)
        else:
            raise UserError(
                "An empty or placeholder ID stands for no one person. Erase each exam with --study."
            )
    found = [
        series
        for series in candidates
        if wanted.patient_id in (None, series.patient.id)
        and wanted.issuer in (None, series.patient.issuer)
        and wanted.birth_date in (None, series.patient.birth_date)
    ]
    if not wanted.study_uid:
        with store.read() as db:
            found += _by_pseudonym(db, wanted, found)
    if not found:
        raise UserError("The node holds no series of that patient.")
    for field, option in (("id", "a patient ID"), ("issuer", "--issuer"), ("birth_date", "--born")):
        if len(values := {getattr(series.patient, field) for series in found} - {""}) > 1:
            choices = ", ".join(map(repr, sorted(values)))
            raise UserError(f"That matches several people. Choose with {option}: {choices}.")
    return found


def _by_pseudonym(db: Database, wanted: Selection, named: list[Series]) -> list[Series]:
    """The series that have lost their identifiers, but whose references are still kept."""
    patient = Patient("", wanted.patient_id or "", wanted.issuer or "", wanted.birth_date or "")
    who = references.pseudonym(db, patient)
    matches = [
        (series, found)
        for series, found in references.of_pseudonym(db, who)
        if (wanted.issuer is None or found.issuer == who.issuer)
        and (wanted.birth_date is None or found.born == who.born)
    ]
    people = [found for _, found in matches] + [references.pseudonym(db, s.patient) for s in named]
    for field in ("issuer", "born") if matches else ():
        if len({getattr(person, field) for person in people} - {""}) > 1:
            raise UserError(f"That matches several people. Choose with --{field}.")
    return [series for series, _ in matches]


def erase(store: Store, found: list[Series]) -> None:
    for series in found:
        # Files first, so that an interrupted erasure can still be found and run again.
        store.files.remove_series(series.uid)
        with store.write() as db:
            Folders(store.root).remove_reference(series.id)
            retention.erase(db, series.id)
        store.files.remove_series(series.uid)  # what a running node wrote meanwhile
    if not any(store.scrub() for _ in range(SCRUB_TRIES)):
        raise UserError(
            "Erased, but a long read keeps traces in the database's log until the node restarts."
        )
