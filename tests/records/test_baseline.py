from dataclasses import replace

import pytest
from scipy.stats import binomtest

from mriqc_daemon.records.baseline import PLAIN, Rate, Trial
from mriqc_daemon.records.verdict import FindingKind
from tests.support.learning import GOOD


@pytest.mark.parametrize(("hits", "of"), [(0, 10), (1, 10), (63, 70), (7, 7)])
def test_the_interval_is_wilsons(hits, of):
    expected = binomtest(hits, of).proportion_ci(method="wilson")
    assert Rate(hits, of).interval == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("found", "alarms", "accepted"),
    [
        (Rate(17, 20), Rate(1, 10), True),
        (Rate(16, 20), Rate(0, 10), False),
        (Rate(20, 20), Rate(1, 9), False),
        (Rate(), Rate(0, 10), False),
        (Rate(20, 20), Rate(), False),
    ],
)
def test_the_bar_for_going_live(found, alarms, accepted):
    trials = (Trial(FindingKind.NOISE, PLAIN, found), Trial(FindingKind.NOISE, 0.5, Rate(0, 20)))
    assert bool(replace(GOOD, trials=trials, false_alarms=alarms).shortcomings) is not accepted


def test_a_worse_scanner_is_pointed_out():
    assert not replace(GOOD, original_snr=31, original_flags=Rate(2, 40)).warnings
    snr, flags = replace(GOOD, original_snr=40, original_flags=Rate(20, 40)).warnings
    assert "25% lower" in snr
    assert "20 of 40" in flags
