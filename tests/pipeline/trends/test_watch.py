import json
from datetime import date, timedelta

import pytest

from mriqc_daemon.pipeline.trends import watch
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.trends import Measure, Subject
from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store import alerts, audit, drift, retention
from tests.support.node import run
from tests.support.trends import steady


def open_alerts(hospital):
    watch.sweep(hospital.store)
    with hospital.store.read() as db:
        return alerts.open_alerts(db)


@pytest.fixture
def ailing(hospital):
    hospital.scan(steady(60), software_version="V1")
    hospital.clock += timedelta(2)
    hospital.scan([35] * 10, software_version="V2")
    return hospital


def test_a_loss_raises_one_alert_that_names_the_upgrade_and_a_repair_closes_it(ailing):
    (alert,) = open_alerts(ailing)
    assert "coil Head 20. This scanner changed: SNR is down 29% over 10 exams" in alert.message
    assert "Software V2 was first seen" in alert.message
    ailing.scan([35] * 10)
    assert open_alerts(ailing) == [alert]
    ailing.scan(steady(30))
    assert not open_alerts(ailing)
    assert ailing.standings()[0].summary == "Steady: SNR."


def test_a_dismissed_alert_is_not_raised_again_but_the_chart_still_shows_it(ailing):
    (alert,) = open_alerts(ailing)
    with ailing.store.write() as db:
        alerts.close(db, alert.id)
    ailing.scan([35] * 5)
    assert not open_alerts(ailing)
    assert ailing.standings()[0].alerts


def test_only_a_person_makes_a_change_the_new_normal(ailing):
    ailing.scan([35] * 100)
    (alert,) = open_alerts(ailing)
    day = date.fromtimestamp(alert.since)
    shown = run("drift", "--data-dir", ailing.store.root, "--accept", 1, "--from", day, "--json")
    assert json.loads(shown.stdout)["summary"] == "Steady: SNR."
    assert not open_alerts(ailing)
    with ailing.store.read() as db:
        assert [entry.detail for entry in audit.newest(db, 9).values()] == [f"chart 1, from {day}"]


@pytest.mark.parametrize(("chart", "days", "cause"), [(9, 0, "no chart 9"), (1, 1, "today")])
def test_a_reference_needs_a_chart_and_a_past_date(ailing, chart, days, cause):
    watch.sweep(ailing.store)
    with pytest.raises(UserError, match=cause):
        watch.accept(ailing.store, chart, date.today() + timedelta(days), "", "")


@pytest.mark.parametrize(
    "difference",
    [{"fault": FindingKind.MOTION}, {"averages": 1}, {"coil": "Flex"}, {"origin": Origin.PHANTOM}],
)
def test_low_snr_with_another_cause_raises_nothing(hospital, difference):
    hospital.scan(steady(60))
    hospital.scan([25] * 30, **difference)
    assert not open_alerts(hospital)


def test_series_flagged_as_noisy_do_count(hospital):
    hospital.scan(steady(60))
    hospital.scan([25] * 6, fault=FindingKind.NOISE)
    assert open_alerts(hospital)


def test_a_phantom_has_its_own_chart_where_motion_is_no_excuse(hospital):
    hospital.scan(steady(5))
    hospital.scan([200] * 10, origin=Origin.PHANTOM)
    hospital.scan([150] * 2, origin=Origin.PHANTOM, fault=FindingKind.MOTION)
    phantom, patients = hospital.standings()
    assert phantom.track.subject is Subject.PHANTOM
    assert "down 25% over 2 phantom scans" in phantom.summary
    assert patients.summary.startswith("Not watched yet")


def test_series_count_by_when_they_were_acquired(hospital):
    hospital.scan([35] * 10)
    hospital.clock -= timedelta(400)
    hospital.scan(steady(50))
    assert open_alerts(hospital)


def test_an_snr_that_cannot_be_measured_never_reads_as_steady(hospital):
    hospital.scan([None] * 60)
    assert hospital.standings()[0].summary.startswith("Not watched yet")


def test_erasure_leaves_no_reading(hospital):
    ids = hospital.scan([41, 42])
    (standing,) = hospital.standings()
    with hospital.store.write() as db:
        retention.erase(db, ids[0])
        assert [r.value for r in drift.recent(db, standing.track.id, Measure.SNR, 9)] == [42]
        retention.erase(db, ids[1])
    assert not hospital.standings()


def test_the_command_lists_each_chart(ailing):
    ailing.scan([30], coil="Knee\x1b[2J")
    watch.sweep(ailing.store)
    head, knee = run("drift", "--data-dir", ailing.store.root).stdout.splitlines()
    assert head.startswith("  1 Maker Model 1. Patients, coil Head 20. This scanner changed")
    assert "Knee\\x1b[2J. Not watched yet" in knee
