"""From a final verdict to the destinations."""

import re
import ssl
import threading
from datetime import date, timedelta

import pytest
import trustme
from pydicom import dcmread, uid
from pynetdicom import build_context

from mriqc_daemon.pipeline import courier
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.records.report import Review
from mriqc_daemon.store import answers, reports
from tests.support.bench import FLAGGED, NOT_CHECKED, PASSED, small_series, workerless
from tests.support.node import run
from tests.support.peers import Pacs
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def quick_back_off(monkeypatch):
    monkeypatch.setattr(courier, "MAX_BACK_OFF_S", 0.05)
    monkeypatch.setattr(courier, "IDLE_POLL_S", 0.05)


def routes(bench, instances):
    return [
        (number, to) for number, to, state in bench.deliveries(instances) if state != "cancelled"
    ]


def wait_for_state(bench, instances, *states):
    wait_for(lambda: [state for *_, state in bench.deliveries(instances)] == list(states))


def review(bench, instances, answer):
    with bench.store.write() as db:
        reports.set_review(db, bench.series(instances).id, answer)
    bench.wait_for_reporter()


def test_each_destination_gets_what_it_asked_for(tmp_path):
    toml = "".join(Pacs(send.upper()).toml(f'send = "{send}"') for send in ("all", "confirmed"))
    with workerless(tmp_path, toml + Pacs("FLAGGED").toml()) as bench:
        assert routes(bench, bench.receive(PASSED)) == [(1, "ALL")]
        assert routes(bench, bench.receive(NOT_CHECKED)) == []
        flagged = bench.receive(FLAGGED)
        assert routes(bench, flagged) == [(1, "ALL"), (1, "FLAGGED")]
        review(bench, flagged, Review.AGREED)
        assert routes(bench, flagged) == [(1, "ALL"), (1, "FLAGGED"), (1, "CONFIRMED")]
        review(bench, flagged, Review.NOTHING_WRONG)
        assert routes(bench, flagged) == [(2, "ALL")]


def test_with_no_destination_the_report_is_still_kept(tmp_path):
    with workerless(tmp_path, "[reports]\ncomprehensive = true") as bench:
        instances = bench.receive(FLAGGED)
        report = dcmread(bench.store.files.report(instances[0].SeriesInstanceUID, 1))
    assert report.SOPClassUID == uid.ComprehensiveSRStorage
    assert report.StudyInstanceUID == instances[0].StudyInstanceUID


def test_a_complete_resend_changes_nothing(tmp_path):
    with Pacs() as pacs, workerless(tmp_path, pacs.toml()) as bench:
        instances = bench.receive(FLAGGED)
        before = bench.series(instances)
        assert bench.send(instances) == [0, 0, 0]
        assert bench.series(instances) == before
        wait_for(lambda: pacs.releases == 1)
        assert bench.deliveries(instances) == [(1, "PACS", "delivered")]
        assert bench.count("mriqc_images_total", outcome="duplicate") == 3


def test_a_late_image_supersedes_the_report_even_when_the_series_now_passes(tmp_path):
    instances = small_series()
    with Pacs() as pacs, workerless(tmp_path, pacs.toml()) as bench:
        bench.send(instances[:2])
        bench.conclude(instances, FLAGGED)
        wait_for_state(bench, instances, "delivered")
        bench.send(instances[2:])
        assert not bench.series(instances).final
        bench.conclude(instances, PASSED)
        wait_for_state(bench, instances, "delivered", "delivered")
    first, second = pacs.received
    (predecessor,) = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert predecessor.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert predecessor.SeriesInstanceUID == first.SeriesInstanceUID != second.SeriesInstanceUID
    assert second.SeriesDescription != first.SeriesDescription


def test_a_corrected_patient_cancels_the_queued_report(tmp_path):
    pacs = Pacs()
    with workerless(tmp_path, pacs.toml()) as bench:
        instances = bench.receive(FLAGGED, PatientName="Wrong^Person", PatientID="W1")
        for instance in instances:
            instance.PatientName, instance.PatientID = "Right^Person", "R1"
        bench.send(instances)
        assert bench.deliveries(instances) == [(1, "PACS", "cancelled")]
        corrected = bench.conclude(instances, FLAGGED)
        assert (corrected.patient.id, corrected.instances) == ("R1", 3)
        with pacs:
            wait_for_state(bench, instances, "cancelled", "delivered")
        kept = {dcmread(path).PatientID for path in (bench.store.root / "images").rglob("*.dcm")}
    assert [report.PatientName for report in pacs.received] == ["Right^Person"]
    assert kept == {"R1"}


def test_a_busy_pacs_gets_the_same_instance_until_it_takes_it(tmp_path):
    with Pacs() as pacs, workerless(tmp_path, pacs.toml()) as bench:
        pacs.answer = lambda _: 0xA700 if len(pacs.received) < 7 else 0xB000
        wait_for_state(bench, bench.receive(FLAGGED), "delivered")
        assert bench.count("mriqc_outbox_failures_total") == 6
    assert len(pacs.received) == 7
    assert len({report.SOPInstanceUID for report in pacs.received}) == 1


@pytest.mark.parametrize(("status", "tries"), [(0xA900, 1), (0x0124, 1), (0xC000, 4)])
def test_a_report_refused_for_good_is_kept_shown_and_can_be_retried(tmp_path, status, tries):
    with Pacs() as pacs, workerless(tmp_path, pacs.toml()) as bench:
        pacs.answer = lambda _: status
        instances = bench.receive(FLAGGED)
        wait_for_state(bench, instances, "undeliverable")
        assert len(pacs.received) == tries
        shown = run("results", "--data-dir", bench.store.root).stdout
        assert f"undeliverable to PACS: it answered {status:04X}" in shown
        pacs.answer = lambda _: 0
        assert "1 report" in run("retry", "--data-dir", bench.store.root).stdout
        wait_for_state(bench, instances, "delivered")


def test_a_pacs_without_the_class_makes_the_report_undeliverable(tmp_path):
    pacs = Pacs(contexts=[build_context(uid.MRImageStorage)])
    with pacs, workerless(tmp_path, pacs.toml()) as bench:
        wait_for_state(bench, bench.receive(FLAGGED), "undeliverable")


def test_a_stalled_or_dead_pacs_delays_no_other(tmp_path, caplog):
    resume = threading.Event()
    with Pacs("SLOW") as slow, Pacs("WELL") as well:
        slow.answer = lambda _: resume.wait(120) and 0
        with workerless(tmp_path, Pacs("DEAD").toml() + slow.toml() + well.toml()) as bench:
            for _ in range(2):
                wait_for_state(bench, bench.receive(FLAGGED), "queued", "queued", "delivered")
            wait_for(lambda: bench.count("mriqc_outbox_failures_total", destination="DEAD") > 2)
            resume.set()
    assert caplog.text.count("Reports to DEAD must wait") == 1


def test_a_pacs_that_never_answers_times_out_and_is_tried_again(tmp_path):
    resume = threading.Event()
    with Pacs() as pacs, workerless(tmp_path, pacs.toml("timeout_seconds = 0.5")) as bench:
        pacs.answer = lambda _: 0 if len(pacs.received) > 1 else resume.wait(120) and 0
        wait_for_state(bench, bench.receive(FLAGGED), "delivered")
        resume.set()
    assert len(pacs.received) >= 2


def test_priors_get_no_report_where_a_destination_wants_recent_series(tmp_path):
    with workerless(tmp_path, Pacs().toml("max_age_days = 2")) as bench:
        prior = bench.receive(FLAGGED, StudyDate=date.today() - timedelta(days=4))
        assert routes(bench, prior) == []
        assert routes(bench, bench.receive(FLAGGED)) == [(1, "PACS")]


@pytest.mark.parametrize("trusted", [True, False])
def test_reports_go_over_mutual_tls_only_to_a_trusted_pacs(tmp_path, trusted):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    ca.issue_cert("node").private_key_and_cert_chain_pem.write_to_path(tmp_path / "node.pem")
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    server.verify_mode = ssl.CERT_REQUIRED
    (ca if trusted else trustme.CA()).issue_cert("127.0.0.1").configure_cert(server)
    tls = 'tls = { ca = "ca.pem", certificate = "node.pem" }'
    with Pacs(tls=server) as pacs, workerless(tmp_path, pacs.toml(tls)) as bench:
        bench.receive(FLAGGED)
        wait_for(lambda: pacs.releases or bench.node.couriers[0].problem)
    assert len(pacs.received) == trusted


def test_back_off_doubles_up_to_its_ceiling(monkeypatch):
    monkeypatch.undo()
    assert [courier.back_off_s(n) for n in (0, 1, 2, 5, 6, 10**6)] == [1, 2, 4, 32, 60, 60]


def test_all_includes_an_unchecked_series_that_a_person_called_bad(tmp_path):
    with workerless(tmp_path, Pacs().toml('send = "all"')) as bench:
        instances = bench.receive(NOT_CHECKED)
        review(bench, instances, Review.AGREED)
        assert routes(bench, instances) == [(1, "PACS")]


def test_reports_are_silent_on_agreement_with_a_flag_since_it_may_yet_change(tmp_path):
    instances = small_series()
    with workerless(tmp_path) as bench:
        bench.send(instances[:2])
        flagged = bench.conclude(instances, FLAGGED)
        with bench.store.write() as db:
            answers.record(db, Answer(flagged.id, Choice.REPEATED, "someone", 0))
        bench.send(instances[2:])
        bench.conclude(instances, FLAGGED)
    for number in (1, 2):
        report = bench.store.files.report(flagged.uid, number).read_bytes()
        assert b"found: motion." in report and not re.search(b"(?i)confirmed|agreed", report)


def test_a_report_that_cannot_be_read_holds_up_no_other(tmp_path):
    pacs = Pacs()
    with workerless(tmp_path, pacs.toml()) as bench:
        damaged, sound = bench.receive(FLAGGED), bench.receive(FLAGGED)
        file = bench.store.files.report(damaged[0].SeriesInstanceUID, 1)
        file.write_bytes(file.read_bytes()[:200])
        wait_for_state(bench, damaged, "undeliverable")
        with pacs:
            wait_for_state(bench, sound, "delivered")
