import numpy as np
import pytest

from mriqc_daemon.assessment.screening import blank_slices
from tests.support.volumes import head


@pytest.mark.parametrize(
    ("zeroed", "found"),
    [([], []), ([4, 5], [4, 5]), ([0], []), ([0, 1, 11], []), (range(6, 12), range(6, 12))],
)
def test_flat_slices_count_inside_the_stack_or_in_numbers(zeroed, found):
    volume = head(slices=12, side=48)
    volume.voxels[list(zeroed)] = 0
    assert blank_slices(volume) == tuple(found)


def test_a_body_that_tapers_into_a_mask_has_no_blank_slices():
    volume = head(slices=12, side=48)
    volume.voxels[:] *= np.array([0, 0, 0, 0, 0, 0.2, 1, 1, 0.2, 0, 0.2, 1])[:, None, None]
    assert blank_slices(volume) == ()
