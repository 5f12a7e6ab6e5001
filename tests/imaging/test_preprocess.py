import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mriqc_daemon.imaging.preprocess import canonical, reorientation, spread_slices, thumbnail
from mriqc_daemon.imaging.volume import Volume
from tests.support.volumes import axial, head, restored

storages = st.tuples(st.booleans(), st.sets(st.integers(0, 2)))


@given(storages, st.integers(0, 1000))
def test_any_storage_of_any_oblique_stack_has_one_canonical_form(storage, seed):
    volume = axial(np.arange(60).reshape(3, 4, 5), (5, 1, 2))
    volume.affine[:3] = Rotation.random(rng=seed).as_matrix() @ volume.affine[:3]
    other = restored(volume, *storage)

    np.testing.assert_array_equal(canonical(other).voxels, canonical(volume).voxels)
    np.testing.assert_allclose(canonical(other).affine, canonical(volume).affine, atol=1e-9)
    np.testing.assert_array_equal(reorientation(other).undo(canonical(other).voxels), other.voxels)


@pytest.mark.parametrize(
    ("normal", "down", "right"),
    [(2, [0, 1, 0], [1, 0, 0]), (1, [0, 0, -1], [1, 0, 0]), (0, [0, 0, -1], [0, 1, 0])],
)
def test_the_view_is_radiological(normal, down, right):
    affine = np.eye(4)[:, [normal, *(axis for axis in range(3) if axis != normal), 3]]
    shown = canonical(Volume(np.zeros((2, 3, 4), np.float32), affine))
    assert shown.affine[:3, 1].tolist() == down
    assert shown.affine[:3, 2].tolist() == right


@given(storages)
def test_a_thumbnail_ignores_storage_and_rescaling(storage):
    volume = head(slices=11, side=48)
    other = restored(Volume(volume.voxels * 3000 - 200, volume.affine), *storage)
    np.testing.assert_allclose(thumbnail(other), thumbnail(volume), atol=1e-5)


def test_a_thumbnail_ignores_a_hot_pixel():
    volume, spoiled = head(), head()
    spoiled.voxels[3, 60, 60] = 1e6
    assert np.abs(thumbnail(spoiled) - thumbnail(volume)).mean() < 1e-3


def test_shrinking_does_not_alias():
    stripes = np.tile(np.arange(512) % 3 == 0, (1, 512, 1))
    assert thumbnail(axial(stripes))[..., 2:-2].std() < 0.1


def test_a_flat_volume_gives_a_black_thumbnail():
    small = thumbnail(axial(np.full((2, 20, 30), 7)))
    assert (small.shape, small.dtype, small.max()) == ((8, 128, 128), np.float32, 0)


def test_slices_lie_at_fixed_fractions():
    assert spread_slices(8).tolist() == list(range(8))
    assert spread_slices(2).tolist() == [0] * 4 + [1] * 4
    assert spread_slices(160).tolist() == list(range(10, 160, 20))
