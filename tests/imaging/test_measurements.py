import numpy as np
import pytest
from scipy import ndimage

from mriqc_daemon.imaging.measurements import measure
from mriqc_daemon.records.verdict import Measurements
from tests.support.volumes import axial, with_noise


def phantom(side=256, noise=0.02, change=lambda disc: disc):
    """A disc of signal 1 in a 256 mm field."""
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    disc = change(ndimage.gaussian_filter((np.hypot(y, x) < 0.6).astype(float), side / 256))
    volume = axial(np.tile(disc, (5, 1, 1)), (5, 256 / side, 256 / side))
    return with_noise(volume, noise, np.random.default_rng(0))


@pytest.mark.parametrize("side", [128, 256, 512])
@pytest.mark.parametrize("noise", [0.005, 0.02, 0.1])
def test_snr_is_the_true_one(side, noise):
    assert measure(phantom(side, noise)).snr == pytest.approx(1 / noise, rel=0.07)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_ghosting_ratio_follows_the_ghost(axis):
    def ratio(level):
        ghosted = phantom(noise=0.002, change=lambda disc: disc + level * np.roll(disc, 128, axis))
        return measure(ghosted).ghosting_ratio

    assert ratio(0) < 0.001
    assert ratio(0.05) == pytest.approx(0.05, rel=0.25)


def test_sharpness_falls_with_blur_but_not_with_the_matrix():
    sharp = measure(phantom(noise=0)).sharpness
    blurred = phantom(noise=0, change=lambda disc: ndimage.gaussian_filter(disc, 4))
    assert measure(blurred).sharpness < 0.6 * sharp
    assert measure(phantom(512, noise=0)).sharpness == pytest.approx(sharp, rel=0.15)


def test_uniformity_falls_with_shading():
    assert measure(phantom()).uniformity > 0.98
    shaded = phantom(change=lambda disc: disc * np.linspace(0.5, 1.5, 256))
    assert measure(shaded).uniformity == pytest.approx(0.78, abs=0.04)


def test_a_masked_background_gives_no_snr_or_ghosting():
    volume = phantom()
    volume.voxels[volume.voxels < 0.2] = 0
    figures = measure(volume)
    assert (figures.snr, figures.ghosting_ratio) == (None, None)
    assert figures.uniformity > 0.98


def test_padding_beside_true_air_is_ignored():
    volume = phantom()
    volume.voxels[..., :20] = volume.voxels[..., -20:] = 0
    assert measure(volume).snr == pytest.approx(50, rel=0.07)


def test_dark_tissue_is_not_taken_for_air():
    assert measure(phantom(change=lambda disc: 1 - 0.9 * disc)).snr is None


@pytest.mark.parametrize("voxels", [np.zeros((3, 64, 64)), np.eye(5)[None], -np.eye(64)[None]])
def test_nothing_is_measured_where_there_is_nothing(voxels):
    assert measure(axial(voxels)) == Measurements()
