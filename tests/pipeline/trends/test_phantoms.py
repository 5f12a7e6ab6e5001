from dataclasses import replace

import pytest

from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.config.trends import Phantoms
from mriqc_daemon.imaging.measurements import measure
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.trends import Measure
from mriqc_daemon.store import drift
from tests.support.bench import FLAGGED, workerless
from tests.support.peers import Pacs
from tests.support.volumes import head, scan_of


@pytest.mark.parametrize(
    "patient",
    [Patient(name) for name in ("PHANTOM", "Phantom^^^^", "ACR^Phantom", "qa_phantom")]
    + [Patient("Weekly", text) for text in ("phantom", "PHANTOM01", "Phantom-2", "ACR_PHANTOM")],
)
def test_the_usual_spellings_are_phantoms(patient):
    assert Phantoms().matches(patient)


@pytest.mark.parametrize(
    "patient",
    [Patient(name) for name in ("", "Qa^Li", "Acre^Tom", "Test", "Phan^Tom", "Phantom^John")]
    + [Patient("Phantomhive^Ciel"), Patient("Doe", "PHANTOMLIMB07"), Patient("Doe", "QA123")],
)
def test_people_are_not(patient):
    assert not Phantoms().matches(patient)


def test_a_site_gives_its_own_patterns():
    own = Phantoms(names=("ZZ_QA^*",), ids=("999-[0-4]?",))
    assert own.matches(Patient("zz qa^Monday")) and own.matches(Patient(id="999-31"))
    assert not own.matches(Patient("Phantom", "999-51"))


def test_a_phantom_is_never_reported_until_it_turns_out_to_be_a_patient(tmp_path):
    with Pacs() as pacs, workerless(tmp_path, pacs.toml()) as bench:
        instances = bench.receive(FLAGGED, PatientName="Phantom")
        assert bench.series(instances).origin is Origin.PHANTOM
        assert not bench.deliveries(instances)
        for instance in instances:
            instance.PatientName = "Doe^Jane"
        bench.send(instances)
        assert bench.conclude(instances, FLAGGED).origin is Origin.LIVE
        assert bench.deliveries(instances)


def test_an_echo_planar_phantom_is_charted_though_it_is_not_checked(hospital):
    scan = replace(scan_of(head(side=64)), needs_baseline="It is echo-planar.")
    verdict = Assessor("cpu").assess(scan).verdict
    assert (verdict.status, verdict.score) == ("not_checked", None)
    hospital.file([verdict], origin=Origin.PHANTOM)
    (standing,) = hospital.standings()
    with hospital.store.read() as db:
        (reading,) = drift.recent(db, standing.track.id, Measure.SNR, 9)
    assert reading.value == measure(head(side=64)).snr
