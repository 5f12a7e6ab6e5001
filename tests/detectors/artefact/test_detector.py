from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.other_faults import FAULTS, spoil
from mriqc_daemon.detectors.artefact import ArtefactDetector, Calibration, threshold, why_unfit
from mriqc_daemon.detectors.artefact.cues import CUES, head_likeness
from mriqc_daemon.detectors.artefact.views import layout_view
from mriqc_daemon.imaging.faults import tissue_signal
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.preprocess import canonical
from mriqc_daemon.records.verdict import FindingKind as Kind
from tests.support.volumes import axial, head, restored


@pytest.fixture(scope="module")
def detector():
    return ArtefactDetector.load()


@pytest.fixture(scope="module")
def good(real_data):
    return read_nifti(real_data / "clinical-flair/TCGA-DU-7301.nii.gz").volumes[0].load()


def findings(detector, volume):
    return Calibration.shipped().judge(detector.inspect(volume)).findings(threshold(0.02))


def test_a_good_stack_with_a_tumour_passes(detector, good):
    assert findings(detector, good) == ()


def test_the_crown_of_a_whole_stack_is_not_taken_for_motion(detector, real_data):
    whole = read_nifti(real_data / "clinical-flair/TCGA-CS-6186.nii.gz").volumes[0].load()
    assert max(Calibration.shipped().judge(detector.inspect(whole)).slice_scores[-3:]) < threshold(
        0.02
    )


@pytest.mark.parametrize("kind", FAULTS)
def test_another_simulators_fault_is_named_with_its_slices(detector, good, kind):
    spoilt = spoil(good, kind, 1.5, np.random.default_rng(0), slices=[4, 6])
    named, slices = findings(detector, spoilt)[0]
    assert named is kind
    assert slices in [(4,), (6,), (4, 6)]


def test_real_motion_scores_above_the_same_person_lying_still(detector, real_data):
    still, moving = (
        detector.inspect(
            read_nifti(real_data / f"motion-nyu/NC150_{name}.nii.gz").volumes[0].load()
        )
        for name in ("nomotion", "motion")
    )
    shipped = Calibration.shipped()
    assert shipped.score(moving.statistics) > shipped.score(still.statistics) + 2


def test_it_tells_a_head_from_a_body(detector, good, real_data):
    def likeness(volume):
        voxels = canonical(volume).voxels
        views = torch.from_numpy(layout_view(voxels / tissue_signal(voxels)))
        return head_likeness(detector.network.layout(views)[:, -1], (views > 0.3).float())

    abdomen = read_nifti(min((real_data / "open/cmb_crc").iterdir())).volumes[0].load()
    assert (likeness(good), likeness(abdomen)) == (1, 0)


def test_the_map_shows_where(detector, good):
    voxels = good.voxels.copy()
    voxels[:, 60:130, 60:130] *= 0.05
    maps = detector.inspect(replace(good, voxels=voxels)).maps
    loss = maps[5, [cue.kind for cue in CUES].index(Kind.SIGNAL_LOSS)]
    assert loss[10:14, 10:14].mean() > 0.5 > 5 * loss[20:, 20:].mean()


def test_results_follow_the_way_the_volume_is_stored(detector):
    volume = head(slices=3)
    other = restored(replace(volume, voxels=volume.voxels * 512), transposed=True, flipped=[0, 2])
    first, second = detector.inspect(volume), detector.inspect(other)
    np.testing.assert_allclose(second.evidence[::-1], first.evidence, atol=1e-3)
    np.testing.assert_allclose(second.maps.swapaxes(2, 3)[::-1, :, :, ::-1], first.maps, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 48, 48), (2, 49, 700), (70, 64, 64)])
def test_odd_shapes_and_empty_slices_give_finite_evidence(detector, shape):
    voxels = np.zeros(shape)
    voxels[-1, 10:30, 10:30] = 1
    assert np.isfinite(detector.inspect(axial(voxels)).statistics).all()


@pytest.mark.parametrize(
    ("side", "pixel_mm", "word"), [(64, 3.5, "coarse"), (40, 1.5, "small"), (256, 0.1, "small")]
)
def test_it_says_what_it_cannot_judge(side, pixel_mm, word):
    assert word in why_unfit(axial(np.ones((1, side, side)), (5, pixel_mm, pixel_mm)))
    assert why_unfit(head()) is None
