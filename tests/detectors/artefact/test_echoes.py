import numpy as np
import pytest
import torch
from scipy import ndimage

from mriqc_daemon.detectors.artefact.echoes import echoes

TEXTURE = 1 + ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(96, 96)), 0.7)


def strength(image):
    """For rows and for columns."""
    return echoes(torch.tensor(image, dtype=torch.float32)[None, None])[0].mean(dim=(1, 2)).abs()


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("ghost", [0.25, -0.25])
def test_a_ghost_shows_along_its_own_axis(axis, ghost):
    seen = strength(TEXTURE + ghost * np.roll(TEXTURE, 31, axis))
    assert seen[axis] > 3 * max(seen[1 - axis], *strength(TEXTURE))


def test_a_straight_edge_is_no_echo_of_itself():
    assert strength(np.tile(np.arange(96) > 40, (96, 1)))[0] == pytest.approx(0, abs=1e-6)
