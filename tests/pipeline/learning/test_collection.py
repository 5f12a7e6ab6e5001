import errno
import time
from dataclasses import replace

import pytest

from mriqc_daemon.config import Retention
from mriqc_daemon.pipeline import erasure, retention
from mriqc_daemon.pipeline.learning import collection
from mriqc_daemon.pipeline.learning.files import SPECIMEN, Folders
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import references, series
from tests.support.learning import BLANK, days_ago, open_clinic

DAY_S = 86400


def test_flagged_and_backfilled_series_are_kept_but_no_phantom(clinic):
    kept = [clinic.scan(), clinic.scan(flagged=True), clinic.scan(origin=Origin.BACKFILL)]
    phantom = clinic.scan(origin=Origin.PHANTOM)
    clinic.scan(reduced=None)
    assert clinic.usable() == sorted(clinic.on_disk()) == kept
    assert clinic.protocol_of(phantom) is None


@pytest.mark.parametrize("choice", [choice for choice in Choice if choice != "nothing_wrong"])
def test_a_later_answer_takes_a_series_out_and_its_correction_puts_it_back(clinic, choice):
    series_id = clinic.scan(flagged=choice is not Choice.BAD)
    clinic.answer(series_id, choice)
    assert clinic.usable() == []
    clinic.answer(series_id, Choice.NOTHING_WRONG)
    assert clinic.usable() == [series_id]


def test_an_implant_keeps_the_whole_exam_out(clinic):
    exam = {"patient": Patient(id="A17"), "study": "9.9"}
    clinic.answer(clinic.scan(flagged=True, **exam), Choice.KNOWN_IMPLANT, whole_exam=True)
    clinic.scan(**exam)
    assert clinic.usable() == []


def test_patients_are_counted_and_not_series(clinic):
    same = clinic.scan_many(4, patient=Patient(id="A17"))
    assert clinic.usable() == sorted(clinic.on_disk()) == same[-2:]
    clinic.scan(Patient(id="A17", issuer="Elsewhere"))
    clinic.scan_many(2, patient=Patient(id="ANONYMOUS"))
    clinic.scan_many(2, patient=Patient(), study="9.9")
    assert clinic.read(references.patient_counts) == {1: 5}


def test_pseudonyms_differ_between_sites(clinic, tmp_path):
    with open_clinic(tmp_path / "other") as other:
        here, there = (c.read(references.pseudonym, Patient(id="A17")) for c in (clinic, other))
    assert here != there


def test_only_every_fourth_patient_is_held_out_with_full_size_slices(clinic):
    ids = clinic.scan_many(8)
    again = clinic.scan(Patient(id="P0004"))
    held_out = [each.series_id for each in clinic.read(references.usable, 1) if each.held_out]
    assert held_out == [ids[3], ids[7], again]
    specimens = Folders(clinic.store.root).references.glob(f"*{SPECIMEN}")
    assert {int(path.name.partition(".")[0]) for path in specimens} == set(held_out)
    assert not list((clinic.store.root / "images").rglob("*.npz"))


def test_a_protocol_keeps_its_latest_and_those_of_its_live_baseline(clinic, monkeypatch):
    monkeypatch.setattr(collection, "KEPT_PER_PATIENT_NEEDED", 1)
    clinic.go_live()
    learnt_from, later = clinic.usable(), clinic.scan_many(30)
    assert sorted(clinic.on_disk()) == learnt_from + later[2:]


def test_the_disk_budget_holds(tmp_path):
    with open_clinic(tmp_path, disk_budget_mb=1) as clinic:
        ids = clinic.scan_many(6)
        clinic.scan(acquired_at=days_ago(80))
        files = Folders(clinic.store.root).references.iterdir()
        assert sum(path.stat().st_size for path in files) == clinic.read(references.total_bytes)
        assert sorted(clinic.on_disk()) == ids[-3:]


def test_a_full_disk_costs_the_reference_and_holds_nothing_up(clinic, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(collection, "write_durably", fail)
    clinic.scan()
    assert clinic.usable() == clinic.read(references.uncollected) == []


def test_nothing_is_kept_with_learning_off(tmp_path):
    with open_clinic(tmp_path, enabled=False) as clinic:
        assert clinic.protocol_of(clinic.scan())
        assert not clinic.on_disk()


def test_references_of_an_earlier_network_are_not_used(clinic):
    clinic.scan()
    upgraded = clinic.scan(reduced=replace(BLANK, network="network 2"))
    assert clinic.usable() == [upgraded]


def test_old_references_and_stray_files_are_purged(clinic):
    series_id, folders = clinic.scan(), Folders(clinic.store.root)
    folders.reference(77, SPECIMEN).touch()
    folders.baseline(5).mkdir(parents=True)
    collection.purge(clinic.store, clinic.config.learning, time.time() + 729 * DAY_S)
    assert clinic.on_disk() == {series_id}
    assert not folders.baseline(5).exists()
    collection.purge(clinic.store, clinic.config.learning, time.time() + 731 * DAY_S)
    assert not (clinic.on_disk() or clinic.usable())


def forget_identifiers(clinic):
    with clinic.store.write() as db:
        db.execute("UPDATE series SET report_due = 0")
    retention.purge(clinic.store, Retention(identifier_days=1), time.time() + 100 * DAY_S)
    assert clinic.read(series.by_id, 1).patient == Patient()


def erase(clinic, *criteria):
    erasure.erase(clinic.store, erasure.find(clinic.store, erasure.Selection(*criteria)))


@pytest.mark.parametrize("blanked", [False, True])
def test_erasing_a_patient_removes_their_references(clinic, blanked):
    clinic.go_live()
    everyone = set(clinic.usable())
    if blanked:
        forget_identifiers(clinic)
    erase(clinic, "P0004")
    assert clinic.on_disk() == set(clinic.usable()) == everyone - {4}
    assert 4 not in [series_id for series_id, *_ in clinic.read(references.of_baseline, 1)]


def test_a_pseudonym_never_erases_somebody_else(clinic):
    north, _ = (clinic.scan(Patient("", "A17", issuer)) for issuer in ("North", "South"))
    nameless = clinic.scan(Patient(id="UNKNOWN"))
    forget_identifiers(clinic)
    with pytest.raises(UserError, match=r"several people.*--issuer"):
        erase(clinic, "A17")
    with pytest.raises(UserError, match="placeholder"):
        erase(clinic, "UNKNOWN")
    erase(clinic, "A17", "South")
    assert clinic.on_disk() == {north, nameless}
