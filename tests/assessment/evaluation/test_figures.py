import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mriqc_daemon.assessment.evaluation import figures
from mriqc_daemon.assessment.evaluation.figures import auc, bootstrap, rate, summarise


def test_auc_agrees_with_scikit_learn_despite_ties():
    rng = np.random.default_rng(0)
    bad, scores = rng.random(200) < 0.3, rng.integers(0, 5, 200)
    assert auc(bad, scores + bad) == pytest.approx(roc_auc_score(bad, scores + bad))


def test_a_site_that_only_predicts_the_label_earns_nothing_within_sites():
    bad, sites = np.array([0, 0, 0, 1, 0, 1, 1, 1], bool), np.array(list("aaaabbbb"))
    scores = (sites == "b").astype(float)
    assert (auc(bad, scores), auc(bad, scores, sites)) == (0.75, 0.5)


def test_the_interval_has_the_width_that_theory_gives():
    bad, scores = np.arange(200) < 100, np.random.default_rng(0).random(200)
    estimate = bootstrap(lambda picks: auc(bad[picks], scores[picks]), bad)
    deviation = np.sqrt(201 / (12 * 100 * 100))
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * deviation, rel=0.1)


def test_no_false_alarms_in_149_shows_under_two_and_a_half_percent():
    assert f"{rate(np.zeros(149, bool)):.1%}" == "0.0% (0.0% to 2.4%)"


def test_the_two_auprs_take_opposite_positives(monkeypatch):
    monkeypatch.setattr(figures, "RESAMPLES", 5)
    bad, scores = np.array([0, 0, 1, 0], bool), np.arange(4.0)
    result = summarise(bad, scores, scores > 1, np.full(4, ""))
    assert result.aupr_ap.value == 1 / 2
    assert result.aupr_np.value == pytest.approx((1 + 1 + 3 / 4) / 3)
    assert (result.detection_rate.value, result.false_alarm_rate.value) == (1, 1 / 3)
    assert result.auc_within_site is None


def test_good_scans_alone_still_give_a_false_alarm_rate():
    result = summarise(np.zeros(4, bool), np.arange(4.0), np.arange(4) > 2, np.array(list("aabb")))
    assert (result.auc, result.detection_rate, result.false_alarm_rate.value) == (None, None, 0.25)
