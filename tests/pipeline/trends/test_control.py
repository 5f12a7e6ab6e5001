import numpy as np
import pytest

from benchmarks.drift import DEADLINE, SITES, Site, chart_of, exams_to_alert, false_alerts, simulate
from mriqc_daemon.pipeline.trends.control import chart
from mriqc_daemon.records.trends import Measure, Reading, Subject
from tests.support.trends import steady


def readings(values, start=0, **fields):
    fields = {"recipe": "t2", **fields}
    return [Reading(value, at, str(at), **fields) for at, value in enumerate(values, start)]


def snr_drift(series):
    return chart_of(Measure.SNR, series).drift


@pytest.mark.parametrize("site", [s for s in SITES.values() if s.series_per_exam == 1])
def test_a_fifth_of_snr_lost_is_caught_within_twenty_series(site):
    rng = np.random.default_rng(0)
    delays = np.array([exams_to_alert(rng, site, DEADLINE) for _ in range(40)])
    assert np.mean(delays <= DEADLINE) >= 0.9


@pytest.mark.parametrize("site", SITES.values())
def test_under_one_false_alert_in_a_thousand_series(site):
    rng = np.random.default_rng(0)
    assert np.mean([false_alerts(rng, site) for _ in range(20)]) < 1


def test_slow_decay_never_becomes_normal():
    gains = [1] * 60 + list(np.linspace(1, 0.75, 5000))
    series = simulate(np.random.default_rng(0), Site(), gains)[Measure.SNR]
    drift = chart_of(Measure.SNR, series, start=-300).drift
    assert drift.alert
    assert drift.change == pytest.approx(-0.25, abs=0.08)


def test_an_alert_names_its_start_and_size_and_ends_after_a_repair():
    broken = steady(60) + [35] * 200
    drift = snr_drift(readings(broken))
    assert (drift.alert, drift.since, drift.exams) == (True, 60, 200)
    assert drift.change == pytest.approx(-0.3, abs=0.01)
    assert snr_drift(readings(broken + steady(5))).alert
    assert not snr_drift(readings(broken + steady(30))).alert


def test_a_rise_in_snr_is_a_change_too():
    drift = snr_drift(readings(steady(60) + [80] * 10))
    assert drift.alert and drift.change > 0.5


def test_less_ghosting_raises_nothing():
    before = steady(60, 0.02)
    assert not chart_of(Measure.GHOSTING, readings(before + [0] * 30)).drift.alert
    assert chart_of(Measure.GHOSTING, readings(before + [0.05] * 30)).drift.alert


def test_four_dreadful_patients_in_a_row_are_not_the_scanner():
    assert not snr_drift(readings(steady(60) + [1] * 4)).alert


def test_one_patient_with_many_series_is_one_patient():
    long_exam = [Reading(10, 60 + at, "one", "t2") for at in range(40)]
    assert not snr_drift(readings(steady(60)) + long_exam).alert


@pytest.mark.parametrize("excuse", ["patient_at_fault", "backfilled"])
def test_moving_patients_and_the_past_are_charted_but_raise_nothing(excuse):
    found = chart_of(Measure.SNR, readings(steady(60)) + readings([20] * 40, 60, **{excuse: True}))
    assert len(found.points) == 100
    assert not found.alerts_at


def test_a_switch_to_a_noisier_protocol_is_no_change():
    both = readings(steady(60)) + readings(steady(120, 10), 60, recipe="dwi")
    assert not chart_of(Measure.SNR, both).alerts_at


def test_a_reference_that_is_no_longer_used_watches_nothing():
    fresh = [r for n in range(5) for r in readings(steady(21), 60 + 21 * n, recipe=str(n))]
    assert chart_of(Measure.SNR, readings(steady(60)) + fresh).exams_lacking == 29


def test_two_bad_phantom_scans_are_enough_and_a_trifle_never_is():
    def alerts(values):
        series = readings([100] * 10 + values)
        return chart(Measure.SNR, Subject.PHANTOM, series, lambda _: series).drift.alert

    assert not alerts([80])
    assert alerts([80, 80])
    assert not alerts([99] * 200)
