import gzip

import nibabel as nib
import numpy as np
import pytest

from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.preprocess import canonical
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Plane, Stack
from tests.support.volumes import head, save_nifti


@pytest.fixture
def write(tmp_path):
    def write(data, spacing=(1, 1, 5), name="image.nii.gz"):
        nib.save(nib.Nifti1Image(data, np.diag([*spacing, 1.0])), tmp_path / name)
        return tmp_path / name

    return write


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def test_a_volume_comes_back_in_place(tmp_path):
    volume = head(slices=3, side=40)
    loaded = read_nifti(save_nifti(volume, tmp_path / "head.nii")).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels, volume.voxels)
    np.testing.assert_allclose(loaded.affine, volume.affine)


def test_one_slice(write):
    scan = read_nifti(write(ramp(6, 4)))
    assert scan.stacks == (Stack(4, 6, 1, 1, (1, 1, None), Plane.AXIAL),)
    np.testing.assert_array_equal(scan.volumes[0].load().voxels[0], ramp(6, 4).T)


@pytest.mark.parametrize("extra", [(20,), (1, 20), (4, 5)])
def test_a_long_series_is_sampled_from_first_to_last(write, extra):
    data = ramp(6, 4, 3, *extra)
    scan = read_nifti(write(data))
    assert (scan.stacks[0].volumes, len(scan.volumes), scan.volumes[-1].index) == (20, 8, 19)
    assert scan.volumes[-1].load().voxels.max() == data.max()
    assert scan.needs_baseline is None


def test_many_coarse_volumes_need_a_baseline(write):
    assert "EPI" in read_nifti(write(ramp(6, 4, 3, 20), (3, 3, 3.5))).needs_baseline


@pytest.mark.parametrize(
    ("shape", "spacing", "plane"),
    [
        ((9, 9, 9), (5, 1, 1), Plane.SAGITTAL),
        ((9, 9, 9), (1, 1.2, 1), Plane.CORONAL),
        ((9, 9, 9), (0.7, 1, 1), Plane.SAGITTAL),
        ((5, 8, 9), (1, 1, 1), Plane.SAGITTAL),
        ((5, 5, 9), (1, 1, 1), Plane.AXIAL),
        ((9, 1, 9), (1, 1, 2), Plane.CORONAL),
    ],
)
def test_the_acquired_plane_is_found(write, shape, spacing, plane):
    assert read_nifti(write(ramp(*shape), spacing)).stacks[0].plane == plane


def test_a_reoriented_file_holds_the_same_anatomy(write, tmp_path):
    path = write(ramp(6, 4, 3))
    nib.save(nib.load(path).as_reoriented([[2, -1], [0, 1], [1, -1]]), tmp_path / "turned.nii")
    first, second = (read_nifti(p).volumes[0].load() for p in (path, tmp_path / "turned.nii"))
    np.testing.assert_array_equal(canonical(first).voxels, canonical(second).voxels)


def test_metres_become_millimetres(tmp_path):
    image = nib.Nifti1Image(ramp(6, 4, 3), np.diag([0.001, 0.001, 0.005, 1]))
    image.header.set_xyzt_units("meter")
    nib.save(image, tmp_path / "metres.nii")
    assert read_nifti(tmp_path / "metres.nii").stacks[0].spacing_mm == (1, 1, 5)


@pytest.mark.parametrize(("stored", "read"), [(np.nan, 0), (np.inf, 0), (3 + 4j, 5), (1e300, 0)])
def test_awkward_values(write, stored, read):
    voxels = read_nifti(write(np.full((4, 4, 2), stored))).volumes[0].load().voxels
    assert (voxels == read).all()


@pytest.mark.parametrize("name", ["cut.nii", "cut.nii.gz"])
def test_a_truncated_file(write, name):
    path = write(np.random.default_rng(0).random((64, 64, 9)), name=name)
    path.write_bytes(path.read_bytes()[:90_000])
    with pytest.raises(UserError, match="cut short"):
        read_nifti(path).volumes[0].load()


@pytest.mark.parametrize("content", [b"", b"text" * 200, gzip.compress(b"text" * 200, mtime=0)])
def test_something_else(tmp_path, content):
    (tmp_path / "other.nii.gz").write_bytes(content)
    with pytest.raises(UserError, match="not a NIfTI"):
        read_nifti(tmp_path / "other.nii.gz")


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match="no such file"):
        read_nifti(tmp_path / "missing.nii")


def test_colour(write):
    with pytest.raises(UserError, match="colour"):
        read_nifti(write(np.zeros((4, 4, 2), [("R", "u1"), ("G", "u1"), ("B", "u1")])))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("dim", [3, 30000, 30000, 30000, 1, 1, 1, 1], "too large"),
        ("dim", [1, 30, 1, 1, 1, 1, 1, 1], "no image"),
        ("srow_x", [0, 0, 0, 0], "orientation"),
        ("srow_x", [np.nan, 0, 0, 0], "orientation"),
    ],
)
def test_an_impossible_header(write, field, value, cause):
    path = write(ramp(6, 4, 3), name="image.nii")
    header = nib.load(path).header
    header[field] = value
    path.write_bytes(header.binaryblock + path.read_bytes()[348:])
    with pytest.raises(UserError, match=cause):
        read_nifti(path)
