import numpy as np
import pytest

from mriqc_daemon.assessment.calibration import ICOCC_SCALE, TFC_SCALE, Norm


def scores(count, seed=0):
    return 8 - np.exp(np.random.default_rng(seed).normal(5, 0.8, count))


def test_from_twenty_series_false_alarms_stay_within_the_rate():
    new = scores(2000, seed=999)
    thresholds = [Norm.fit(ICOCC_SCALE, scores(20, seed)).threshold(0.02) for seed in range(200)]
    assert 0.001 < np.mean([new < threshold for threshold in thresholds]) < 0.02


def test_a_tenth_of_terrible_series_stay_beyond_the_threshold():
    assert Norm.fit(ICOCC_SCALE, [*scores(18), -1e6, -1e6]).threshold(0.001) > -5e4


@pytest.mark.parametrize("scale", [TFC_SCALE, ICOCC_SCALE])
def test_identical_scores_still_leave_a_margin(scale):
    norm = Norm.fit(scale, [scale.best] * 20)
    assert norm.threshold(0.001) < norm.threshold(0.02) < scale.best - 20
    assert norm.excess(scale.best, 0.02) == 0
    assert norm.excess(norm.threshold(0.02), 0.02) == pytest.approx(1)
