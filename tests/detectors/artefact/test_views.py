import numpy as np
import pytest
from scipy import signal

from mriqc_daemon.detectors.artefact.views import detail_shape, detail_view, grey_scale
from tests.support.volumes import head

VOXELS = head(slices=2, side=200).voxels


@pytest.mark.parametrize(
    ("shape", "pixel_mm", "expected"),
    [
        ((256, 256), (1, 1), (256, 256)),
        ((1024, 1024), (0.25, 0.25), (256, 256)),
        ((128, 256), (2, 0.75), (256, 192)),
        ((128, 128), (2, 2), (128, 128)),
        ((512, 512), (0.35, 0.35), (208, 208)),
        ((512, 512), (0.14, 0.14), (104, 104)),
        ((512, 256), (2, 2), (384, 192)),
    ],
)
def test_the_grid_is_near_a_millimetre_up_to_a_bound(shape, pixel_mm, expected):
    assert detail_shape(shape, pixel_mm) == expected


def test_zero_filling_changes_nothing():
    filled = signal.resample(signal.resample(VOXELS, 800, axis=1), 800, axis=2)
    np.testing.assert_allclose(*(detail_view(v, (200, 200)) for v in (filled, VOXELS)), atol=1e-4)


def test_stripes_too_fine_for_the_grid_keep_their_strength():
    stripes = 1 + 0.25 * np.cos(2 * np.pi * 0.375 * np.arange(128, dtype=np.float32))
    view = detail_view(np.tile(stripes, (1, 128, 1)), (64, 64))
    assert view.std() == pytest.approx(0.25 / np.sqrt(2), rel=0.02)


@pytest.mark.parametrize("offset", [-1024, 0, 500])
def test_the_grey_scale_follows_slope_and_intercept(offset):
    black, tissue = grey_scale(VOXELS * 300 + offset)
    assert black == pytest.approx(offset, abs=10)
    assert tissue == pytest.approx(300, rel=0.1)


def test_negative_noise_is_not_taken_for_an_intercept():
    noisy = VOXELS + np.random.default_rng(0).normal(0, 0.3, VOXELS.shape).astype(np.float32)
    assert abs(grey_scale(noisy)[0]) < 0.15
