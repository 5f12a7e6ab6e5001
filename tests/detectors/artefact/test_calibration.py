import msgspec
import numpy as np
import pytest

from mriqc_daemon.detectors.artefact import Calibration, Inspection, threshold
from mriqc_daemon.detectors.artefact.cues import CUES
from mriqc_daemon.records.verdict import FindingKind as Kind

SHIPPED = Calibration.shipped()
THRESHOLD = threshold(0.02)
QUIET = -8.0


def inspection(count, *faults, tissue=0.5):
    """Each fault is a kind, its slices and its logit there."""
    evidence = np.full((count, len(CUES)), QUIET, np.float32)
    for kind, slices, logit in faults:
        evidence[np.ix_(slices, [cue.kind is kind for cue in CUES])] = logit
    evidence += 0.003 * np.arange(count)[:, None]  # no two real slices are alike
    return Inspection(evidence, np.full(count, tissue, np.float32), maps=None)


def findings(seen):
    return SHIPPED.judge(seen).findings(THRESHOLD)


def protocol(rng, count, motion):
    """Statistics of good series, in which only slight motion varies."""
    statistics = np.full((count, 2 * len(CUES)), QUIET)
    statistics[:, 0] = rng.normal(motion, CUES[0].spread, count)
    return statistics


@pytest.mark.parametrize("count", [9, 200])
@pytest.mark.parametrize("kind", dict.fromkeys(cue.kind for cue in CUES))
def test_two_bad_slices_are_named_in_a_stack_of_any_length(count, kind):
    assert findings(inspection(count)) == ()
    assert findings(inspection(count, (kind, [2, 6], 9))) == ((kind, (2, 6)),)


@pytest.mark.parametrize("length", [2, 3, 10, 30])
def test_a_run_of_bad_slices_of_any_length_is_named_among_thin_ones(length):
    run = tuple(range(90, 90 + length))
    assert findings(inspection(200, (Kind.SIGNAL_LOSS, run, 9))) == ((Kind.SIGNAL_LOSS, run),)


def test_a_quirk_that_swells_and_fades_through_thin_slices_is_no_fault():
    swell = [(Kind.WRAP_AROUND, [100 - step, 100 + step], 1 - 0.8 * step) for step in range(11)]
    assert findings(inspection(200, *swell)) == ()
    assert findings(inspection(200, (Kind.WRAP_AROUND, range(80, 120), 1))) != ()


def test_one_slice_proves_a_spike_but_not_signal_loss():
    assert findings(inspection(20, (Kind.SPIKE, [3], 9))) == ((Kind.SPIKE, (3,)),)
    assert findings(inspection(20, (Kind.SIGNAL_LOSS, [3], 9))) == ()


def test_a_copy_of_an_odd_slice_is_no_second_witness():
    seen = inspection(9, (Kind.SIGNAL_LOSS, [3], 9))
    assert findings(Inspection(seen.evidence.repeat(3, 0), seen.tissue.repeat(3), None)) == ()


def test_slices_that_only_graze_the_patient_prove_nothing():
    seen = inspection(9, (Kind.SIGNAL_LOSS, [7, 8], 9), tissue=[0.5] * 7 + [0.05] * 2)
    assert findings(seen) == ()


def test_slight_motion_counts_only_when_it_runs_through_the_stack():
    slight = CUES[0].stack_limit + 0.2
    assert findings(inspection(9, (Kind.MOTION, [4, 5], slight))) == ()
    assert findings(inspection(3, (Kind.MOTION, [0, 1, 2], slight))) == ((Kind.MOTION, (0, 1, 2)),)


def test_the_worst_fault_leads_and_sets_every_form_of_the_score():
    seen = inspection(9, (Kind.NOISE, [0, 1], 3), (Kind.SPIKE, [5], 15))
    judgement = SHIPPED.judge(seen)
    assert [kind for kind, _ in judgement.findings(THRESHOLD)] == [Kind.SPIKE, Kind.NOISE]
    assert judgement.score == SHIPPED.score(seen.statistics) == max(judgement.slice_scores)


@pytest.mark.parametrize("bad", [0, 2])
def test_twenty_series_give_about_the_nominal_rate_even_with_a_tenth_bad(bad):
    rng, alarms, found = np.random.default_rng(0), [], []
    for _ in range(100):
        references = protocol(rng, 20, motion=-1)
        references[:bad] += 6
        fitted = Calibration.fit(list(references))
        alarms += [fitted.score(each) > THRESHOLD for each in protocol(rng, 50, motion=-1)]
        found += [fitted.score(each) > THRESHOLD for each in protocol(rng, 10, motion=0.7)]
    assert 0.003 < np.mean(alarms) < 0.04
    assert np.mean(found) > 0.95


def test_identical_series_do_not_make_it_flag_the_invisible():
    fitted = Calibration.fit([inspection(9).statistics] * 20)
    assert fitted.score(inspection(9).statistics + 1) < THRESHOLD
    assert msgspec.json.decode(msgspec.json.encode(fitted), type=Calibration) == fitted
