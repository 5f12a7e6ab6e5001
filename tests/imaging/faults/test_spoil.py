import numpy as np
import pytest

from mriqc_daemon.imaging.faults import FAULTS, spoil
from mriqc_daemon.imaging.faults.base import tissue_signal
from tests.support.volumes import axial, head

GOOD = head(slices=4, side=64)
every_kind = pytest.mark.parametrize("kind", FAULTS)


def damage(kind, severity, seed):
    return np.abs(spoil(GOOD, kind, severity, seed=seed).voxels - GOOD.voxels).mean()


@every_kind
def test_damage_starts_at_nothing_and_grows_with_severity(kind):
    none, mild, plain = (np.mean([damage(kind, s, n) for n in range(12)]) for s in (0, 0.3, 1))
    assert none < 1e-5
    assert 100 * none <= mild < plain / 1.1


@every_kind
def test_only_the_given_slices_change_and_the_input_never_does(kind):
    before = GOOD.voxels.copy()
    changed = (spoil(GOOD, kind, slices=[1, 3]).voxels != before).any(axis=(1, 2))
    assert changed.tolist() == [False, True, False, True]
    np.testing.assert_array_equal(GOOD.voxels, before)


@every_kind
def test_the_seed_alone_decides_whatever_the_grey_scale(kind):
    brighter = axial(GOOD.voxels * 1024, GOOD.spacing_mm)
    first = spoil(GOOD, kind, seed=3).voxels
    np.testing.assert_allclose(spoil(brighter, kind, seed=3).voxels / 1024, first, atol=1e-4)
    assert not np.allclose(spoil(GOOD, kind, seed=4).voxels, first)


@every_kind
@pytest.mark.parametrize("shape", [(1, 33, 50), (2, 50, 33), (5, 8, 8)])
def test_every_form_gives_magnitudes_of_the_same_shape(kind, shape):
    volume = axial(np.random.default_rng(0).random(shape))
    for seed in range(20):
        voxels = spoil(volume, kind, 2, seed=seed).voxels
        assert (voxels.shape, voxels.dtype) == (shape, np.float32)
        assert voxels.min() >= 0


@every_kind
def test_a_blank_volume_stays_blank(kind):
    assert not spoil(axial(np.zeros((2, 16, 16))), kind).voxels.any()


def test_tissue_signal_ignores_padding_and_hot_pixels():
    padded = np.pad(GOOD.voxels, [(0, 0), (0, 30), (0, 30)])
    padded[0, 0, 0] = 1e6
    assert tissue_signal(padded) == pytest.approx(tissue_signal(GOOD.voxels), rel=0.02)
    assert tissue_signal(GOOD.voxels) == pytest.approx(1, abs=0.1)
