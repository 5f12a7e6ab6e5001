from dataclasses import replace

from mriqc_daemon.pipeline.learning import figures, plans
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.trends import Drift, Measure, Subject
from mriqc_daemon.store import baselines, drift, protocols
from tests.support.learning import GOOD, PATIENTS, POOR


def test_the_first_baseline_goes_live_by_itself_at_enough_patients(clinic):
    first, *_ = clinic.scan_many(PATIENTS - 1)
    assert clinic.begin() is None
    clinic.answer(first, Choice.BAD)
    clinic.scan()
    assert clinic.begin() is None
    assert clinic.judged_by() is None
    clinic.train()
    assert (clinic.states(), clinic.alerts()) == (["live"], [])
    assert clinic.judged_by(protocol_name="renamed") == 1
    assert clinic.judged_by(contrast_given=True) is None


def test_a_first_baseline_waits_for_approval_while_its_scanner_drifts(clinic):
    """Also once the alert is dismissed: only a repair or a new reference ends a drift."""
    clinic.scan_many()
    with clinic.store.write() as db:
        track_id = drift.touch_track(db, 1, "Head", Subject.PATIENTS)
        drift.set_drifts(db, track_id, [Drift(Measure.SNR, 1.2, alert=True)])
    clinic.train()
    assert (clinic.states(), clinic.judged_by()) == (["candidate"], None)
    assert plans.DRIFTED in clinic.alerts()[0].message
    assert figures.remarks(clinic.read(baselines.by_id, 1)) == [plans.DRIFTED]


def test_no_series_of_an_exam_called_bad_is_shown_as_typical(clinic):
    good = clinic.scan(study="9")
    flagged = clinic.scan(Patient(id="P0001"), study="9", flagged=True)
    assert clinic.read(protocols.typical_series, 1).id == good
    clinic.answer(flagged, Choice.KNOWN_IMPLANT, whole_exam=True)
    assert clinic.read(protocols.typical_series, 1) is None


def test_a_live_baseline_is_never_replaced_unasked(clinic):
    clinic.go_live()
    clinic.scan_many(PATIENTS + 1)
    assert clinic.begin() is None


def test_a_training_that_was_cut_short_is_taken_up_again(clinic):
    clinic.scan_many()
    assert clinic.begin() == clinic.begin()
    assert clinic.states() == ["training"]


def test_a_replacement_waits_for_approval_and_says_if_the_scanner_got_worse(clinic):
    clinic.go_live()
    with clinic.physicist() as physicist:
        physicist.relearn(1, 0)
    plan = clinic.begin()
    assert [version.number for version in plan.earlier] == [1]
    clinic.train(replace(GOOD, snr=24, original_snr=30), plan)
    (alert,) = clinic.alerts()
    assert alert.kind == "approval"
    assert "SNR is 20% lower" in alert.message
    assert (clinic.states(), clinic.judged_by()) == (["live", "candidate"], 1)


def test_a_protocol_that_keeps_failing_needs_new_patients_and_is_given_up(clinic):
    clinic.scan_many()
    for attempt in range(plans.MAX_SETBACKS):
        assert not clinic.alerts()
        clinic.train("It went wrong." if attempt == 1 else POOR)
        clinic.scan_many(PATIENTS // 4 - 1)
        assert clinic.begin() is None
        assert clinic.judged_by() is None
    assert clinic.begin() is None
    assert clinic.states()[:2] == ["rejected", "failed"]
    (alert,) = clinic.alerts()
    assert "flags 3 of 7" in alert.message


def test_a_cancelled_training_leaves_nothing(clinic):
    clinic.scan_many()
    plan = clinic.begin()
    with clinic.physicist() as physicist:
        physicist.ignore(1, True)
    clinic.train(GOOD, plan)
    assert clinic.states() == []


def test_software_that_it_has_hardly_seen_is_not_known(clinic):
    clinic.scan_many(PATIENTS - 2)
    clinic.scan_many(2, software_version="2.0")
    clinic.train()
    assert clinic.read(baselines.by_id, 1).scope.software == ("1.0",)
