import time

import numpy as np

from mriqc_daemon.pipeline.learning import watch
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.baseline import Rate
from mriqc_daemon.records.identity import Patient
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import baselines, coverage, protocols
from tests.support.learning import PATIENTS, days_ago


def test_a_flood_raises_one_alert_and_one_action_relearns_from_its_start(clinic):
    clinic.go_live()
    clinic.scan_many(5)
    flood = clinic.scan_many(watch.FEWEST_FLAGS + 5, flagged=True)
    (alert,) = clinic.alerts()
    assert "flagged 10 of the last 10 exams" in alert.message
    assert clinic.protocol_of(flood[0]).hold == "flag_rate"
    with clinic.physicist() as physicist:
        physicist.relearn_after(alert.id)
    assert clinic.usable() == flood
    assert clinic.judged_by() is None
    clinic.scan_many(PATIENTS - len(flood) - 1)
    clinic.train()
    assert clinic.judged_by() is None
    with clinic.physicist() as physicist:
        physicist.approve(1, None)
    assert (clinic.judged_by(), clinic.alerts()) == (2, [])


def test_keeping_the_baseline_starts_its_count_afresh(clinic):
    clinic.go_live()
    clinic.scan_many(watch.FEWEST_FLAGS, flagged=True)
    with clinic.physicist() as physicist:
        physicist.dismiss(1)
    assert clinic.judged_by(flagged=True) == 1
    assert not clinic.alerts()


def test_a_baseline_that_was_set_aside_can_be_made_live_again(clinic):
    clinic.go_live()
    clinic.scan_many(watch.FEWEST_FLAGS, flagged=True)
    with clinic.physicist() as physicist:
        physicist.relearn_after(1)
        physicist.approve(1, 1)
    assert clinic.judged_by() == 1


def test_real_faults_one_restless_patient_and_backfill_raise_nothing(clinic):
    clinic.go_live()
    for _ in range(12):
        clinic.answer(clinic.scan(flagged=True), Choice.REPEATED)
    clinic.scan_many(12, flagged=True, patient=Patient(id="A17"), study="9.9")
    clinic.scan_many(12, flagged=True, origin=Origin.BACKFILL)
    clinic.scan(origin=Origin.BACKFILL, software_version="0.9")
    clinic.scan()
    assert not clinic.alerts()


def test_a_chronic_excess_is_caught_and_an_ordinary_rate_is_not():
    def first_alarm(rate):
        flags = (np.random.default_rng(0).random(1000) < rate).tolist()
        windows = (flags[:n][::-1][: watch.WATCHED_EXAMS] for n in range(len(flags)))
        return next((n for n, w in enumerate(windows) if watch.excessive_run(w, 0.02)), None)

    assert first_alarm(0.35) < 60
    assert first_alarm(0.06) is None


def test_an_upgrade_gives_one_alert_for_the_whole_scanner(clinic):
    clinic.go_live()
    clinic.go_live(contrast_given=True)
    upgraded = clinic.scan(software_version="2.0")
    assert clinic.judged_by(software_version="2.0", contrast_given=True) is None
    (alert,) = clinic.alerts()
    assert (alert.kind, alert.protocol_id) == ("software", None)
    with clinic.physicist() as physicist:
        physicist.relearn_after(alert.id)
    assert (clinic.usable(1), clinic.usable(2)) == ([upgraded], [upgraded + 1])
    clinic.scan(software_version="2.0")
    assert not clinic.alerts()


def test_a_harmless_upgrade_can_be_accepted(clinic):
    clinic.go_live()
    clinic.scan(software_version="2.0")
    with clinic.physicist() as physicist:
        physicist.dismiss(1)
    assert (clinic.judged_by(software_version="2.0"), clinic.alerts()) == (1, [])


def test_an_old_series_sent_again_is_no_upgrade(clinic):
    clinic.go_live()
    clinic.scan(software_version="0.9", acquired_at=days_ago(400))
    assert not clinic.alerts()


def test_a_baseline_that_will_not_load_is_replaced(clinic):
    clinic.go_live()
    with clinic.store.write() as db:
        for _ in range(2):
            watch.note_unusable(db, 1, "It is damaged.", time.time())
    assert [alert.kind for alert in clinic.alerts()] == ["unusable"]
    assert clinic.judged_by() is None
    clinic.train()
    assert clinic.states() == ["live", "candidate"]


def test_a_backfill_hides_nothing_of_what_happened_lately(clinic, monkeypatch):
    monkeypatch.setattr(coverage, "RECENT_SERIES", 2)
    monkeypatch.setattr(coverage, "CHARTED_SERIES", 2)
    monkeypatch.setattr(protocols, "SEARCHED_FOR_TYPICAL", 2)
    clinic.go_live()
    good = clinic.scan()
    clinic.scan(flagged=True, protocol_name="today's name")
    old = clinic.scan_many(8, origin=Origin.BACKFILL, flagged=True, acquired_at=days_ago(80))
    with clinic.store.write() as db:
        db.conn.executemany("INSERT INTO backfilled VALUES (?)", zip(old))
    recent = clinic.read(coverage.activity, 1)
    assert (recent.series_name, recent.flagged) == ("today's name", Rate(1, 2))
    assert [rate for _, rate in clinic.read(coverage.weekly_flags, 1)] == [Rate(1, 2)]
    assert clinic.read(protocols.typical_series, 1).id == good
    exams = clinic.read(baselines.recent_exams, clinic.read(baselines.by_id, 1), 2)
    assert [flagged for _, flagged in exams] == [True, False]
