from dataclasses import replace

import numpy as np
import pytest

from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.acquisition import Acquisition, Anatomy
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Finding, FindingKind, Status
from tests.support.baselines import tiny_baseline
from tests.support.volumes import axial, head, restored, scan_of

GAP = Finding(FindingKind.INCOMPLETE, 0, 0, (1, 2))


@pytest.fixture(scope="module")
def good(real_data):
    return read_nifti(real_data / "clinical-flair/TCGA-HT-7473.nii.gz").volumes[0].load()


@pytest.fixture(scope="module")
def coarse_baseline(assessor):
    scans = (scan_of(head(seed, slices=4, side=48)) for seed in range(20))
    return tiny_baseline([assessor.reference(scan, str(i)) for i, scan in enumerate(scans)])


def kinds(verdict):
    return [finding.kind for finding in verdict.findings]


def with_profile(baseline, **changes):
    return replace(baseline, profile=replace(baseline.profile, **changes))


def unloadable():
    raise UserError("It is cut short.")


def test_a_good_series_passes_with_the_shipped_baseline_shown_but_not_counted(assessor, good):
    verdict = assessor.assess(scan_of(good)).verdict
    detectors = verdict.detectors
    assert (verdict.status, verdict.findings) == (Status.PASSED, ())
    assert verdict.score == detectors.artefact.score < verdict.threshold
    assert (detectors.tfc.counted, detectors.icocc.counted, detectors.artefact.counted) == (
        False,
        False,
        True,
    )
    assert verdict.baseline.startswith("shipped-brain ")
    assert verdict.measurements.snr > 10


def test_the_brain_baseline_is_not_shown_for_a_knee(assessor):
    verdict = assessor.assess(scan_of(head(), acquisition=Acquisition(Anatomy.OTHER))).verdict
    assert (verdict.detectors.tfc, verdict.detectors.icocc) == (None, None)
    assert verdict.baseline.startswith("shipped ")


def test_the_worst_volume_leads_and_its_images_are_named(assessor, good):
    bad = spoil(good, FindingKind.SIGNAL_LOSS, 1.5, slices=[4, 5])
    assessment = assessor.assess(scan_of(good, bad))
    finding = assessment.verdict.findings[0]
    assert (finding.kind, finding.volume, finding.slices) == (FindingKind.SIGNAL_LOSS, 1, (4, 5))
    assert [image.number - len(good.voxels) for image in finding.images] == [5, 6]
    assert [each.volume for each in assessment.verdict.volumes] == [1, 0]
    assert assessment.worst is bad


def test_storage_changes_no_score_and_results_follow_it(assessor, good):
    bad = spoil(good, FindingKind.SIGNAL_LOSS, 1.5, slices=[4, 5])
    other = restored(Volume(bad.voxels * 200, bad.affine), transposed=True, flipped=[0, 1])
    first, second = (assessor.assess(scan_of(volume)) for volume in (bad, other))
    assert second.verdict.score == pytest.approx(first.verdict.score, abs=0.01)
    assert second.verdict.detectors.icocc.score == pytest.approx(
        first.verdict.detectors.icocc.score, abs=0.01
    )
    assert second.verdict.findings[0].slices == (len(bad.voxels) - 6, len(bad.voxels) - 5)
    assert second.verdict.volumes[0].slice_scores[::-1] == pytest.approx(
        first.verdict.volumes[0].slice_scores, abs=0.01
    )
    np.testing.assert_allclose(
        second.fault_map, first.fault_map[::-1, ::-1].swapaxes(1, 2), atol=0.01
    )


@pytest.mark.parametrize(
    ("scan", "reason"),
    [
        (scan_of(head(), exempt="A localizer."), "localizer"),
        (scan_of(head(), needs_baseline="EPI needs a baseline."), "EPI"),
        (scan_of(head(side=48)), "coarse"),
        (scan_of(head(side=16)), "small"),
        (replace(scan_of(head()), volumes=()), "no magnitude"),
    ],
)
def test_what_nothing_can_judge_is_never_passed(assessor, scan, reason):
    verdict = assessor.assess(scan).verdict
    assert (verdict.status, verdict.score) == (Status.NOT_CHECKED, None)
    assert reason in verdict.reason


def test_a_gap_flags_without_touching_the_score(assessor, good):
    verdict = assessor.assess(scan_of(good, gaps=(GAP,))).verdict
    assert (verdict.status, verdict.findings) == (Status.FLAGGED, (GAP,))
    assert verdict.score < verdict.threshold
    epi = scan_of(good, gaps=(GAP,), needs_baseline="EPI.")
    assert assessor.assess(epi).verdict.findings == (GAP,)


def test_what_will_not_decode_is_incomplete_unless_it_is_everything(assessor, good):
    scan = scan_of(replace(good, unreadable=(3,)), good)
    broken = replace(scan.volumes[1], load=unloadable)
    verdict = assessor.assess(replace(scan, volumes=(scan.volumes[0], broken))).verdict
    assert kinds(verdict) == [FindingKind.INCOMPLETE] * 2
    assert [(f.volume, len(f.images)) for f in verdict.findings] == [(0, 1), (1, len(good.voxels))]
    with pytest.raises(UserError, match="cut short"):
        assessor.assess(replace(scan, volumes=(broken,)))


@pytest.mark.parametrize(("level", "pixel_mm"), [(0, 1), (123.4, 1), (0, 4)])
def test_an_empty_image_is_blank(assessor, level, pixel_mm):
    volume = axial(np.full((3, 64, 64), level), (5, pixel_mm, pixel_mm))
    verdict = assessor.assess(scan_of(volume)).verdict
    assert (kinds(verdict), verdict.findings[0].slices) == ([FindingKind.BLANK], (0, 1, 2))
    assert verdict.score > verdict.threshold


def test_blank_slices_are_named(assessor):
    volume = head()
    volume.voxels[3:5] = 0
    finding = assessor.assess(scan_of(volume)).verdict.findings[0]
    assert (finding.kind, finding.slices) == (FindingKind.BLANK, (3, 4))


def test_a_baseline_judges_what_the_network_cannot(assessor, coarse_baseline):
    volume = head(99, slices=4, side=48)
    shifted = Volume(np.roll(volume.voxels, 16, 2), volume.affine)
    passed, flagged = (
        assessor.assess(scan_of(each, needs_baseline="EPI."), coarse_baseline).verdict
        for each in (volume, shifted)
    )
    assert (passed.status, passed.baseline) == (Status.PASSED, coarse_baseline.label)
    assert (passed.detectors.artefact, passed.detectors.tfc.counted) == (None, True)
    assert kinds(flagged) == [FindingKind.UNUSUAL]
    assert flagged.score > flagged.threshold
    assert flagged.detectors.tfc.score < flagged.detectors.tfc.threshold


def test_the_papers_have_no_say_until_they_object(assessor, baseline, good):
    def verdict(spread):
        norms = {
            name: replace(getattr(baseline.profile, name), spread=spread)
            for name in ("tfc", "icocc")
        }
        return assessor.assess(
            scan_of(good), with_profile(baseline, artefact=None, **norms)
        ).verdict

    silent, objecting = verdict(spread=5), verdict(spread=0.01)
    assert (silent.status, silent.score) == (Status.PASSED, silent.detectors.artefact.score)
    assert kinds(objecting) == [FindingKind.UNUSUAL]
    assert objecting.score > objecting.threshold > objecting.detectors.artefact.score


@pytest.mark.parametrize("shift", [0, 40])
def test_a_reference_scores_as_its_series_did(assessor, baseline, shift):
    volume = head(99, slices=4)
    scan = scan_of(Volume(np.roll(volume.voxels, shift, 2), volume.affine))
    assessment = assessor.assess(scan, baseline)
    expected = assessment.verdict.score / assessment.verdict.threshold
    assert assessor.excess(assessment.reference, baseline) == pytest.approx(expected, abs=0.02)


def test_a_baseline_of_another_network_is_refused(assessor, baseline):
    stale = with_profile(baseline, artefact=replace(baseline.profile.artefact, network="older"))
    with pytest.raises(UserError, match="another version of the artefact network"):
        assessor.assess(scan_of(head()), stale)


def test_a_smaller_budget_moves_every_threshold(assessor, baseline):
    scan = scan_of(head(slices=4))
    usual, strict = (a.assess(scan, baseline).verdict for a in (assessor, Assessor("cpu", 0.002)))
    assert strict.threshold > usual.threshold
    assert strict.detectors.tfc.threshold < usual.detectors.tfc.threshold
    assert strict.detectors.icocc.threshold < usual.detectors.icocc.threshold


def test_an_empty_echo_planar_series_is_blank_even_without_a_baseline(assessor):
    empty = axial(np.zeros((3, 64, 64)), (3, 3, 3))
    assert kinds(assessor.assess(scan_of(empty, needs_baseline="EPI.")).verdict) == ["blank"]


def test_a_score_that_is_no_number_never_passes(assessor, baseline):
    norm = baseline.profile.artefact
    broken = replace(norm.calibration, limits=(np.nan,) * len(norm.calibration.limits))
    with pytest.raises(UserError, match="could not be scored"):
        assessor.assess(
            scan_of(head()), with_profile(baseline, artefact=replace(norm, calibration=broken))
        )
