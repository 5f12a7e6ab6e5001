import numpy as np
import pytest
from pydicom import dcmread

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.records.errors import UserError
from tests.support.vendors import (
    AXIAL,
    classic,
    enhanced,
    mosaic,
    mr_series_in,
    saved,
    shifted,
    turned,
    voxels,
)


def counts(scan):
    return [(stack.slices, stack.volumes) for stack in scan.stacks]


def test_an_attribute_that_varies_by_slice_does_not_split_volumes(tmp_path):
    instances = classic(6, 0) + classic(6, 1, first_number=7)
    for index, instance in enumerate(instances):
        instance.AcquisitionNumber, instance.TriggerTime = index % 2, index * 10
    scan = read_series(saved(instances, tmp_path))
    assert (counts(scan), scan.gaps) == ([(6, 2)], ())
    np.testing.assert_array_equal(scan.volumes[1].load().voxels, voxels(6, 1))


def test_rounding_in_the_orientation_does_not_split_a_stack(tmp_path):
    instances = [classic(affine=turned(30 + index / 1000))[index] for index in range(8)]
    assert counts(read_series(saved(instances, tmp_path))) == [(8, 1)]


def test_a_few_images_sent_again_under_new_uids_change_nothing(tmp_path):
    scan = read_series(saved(classic() + classic()[2:4], tmp_path))
    assert (counts(scan), scan.gaps, len(scan.volumes)) == ([(8, 1)], (), 1)


def test_overlapping_slices_stay_apart(tmp_path):
    instances = classic(SliceThickness=20, SpacingBetweenSlices=None)
    assert counts(read_series(saved(instances, tmp_path))) == [(8, 1)]


@pytest.mark.parametrize(("pack", "drift"), [(enhanced, 0.1), (mosaic, 0.6)])
def test_volumes_moved_by_motion_correction_share_a_stack(tmp_path, pack, drift):
    times = [pack(classic(affine=shifted(AXIAL, drift * n)), InstanceNumber=n) for n in range(3)]
    scan = read_series(saved(times, tmp_path))
    assert (counts(scan), scan.gaps) == ([(8, 3)], ())


@pytest.mark.parametrize("slices", [5, 8, 9])
def test_a_mosaic_without_private_attributes(tmp_path, slices):
    loaded = read_series(saved([mosaic(classic(slices))], tmp_path)).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels, voxels(slices))
    np.testing.assert_allclose(loaded.affine, AXIAL)


def test_a_mosaic_that_cannot_be_cut_is_never_judged_as_one_slice(tmp_path):
    with pytest.raises(UserError, match="how many slices"):
        read_series(saved([mosaic(classic(), AcquisitionMatrix=None)], tmp_path))


@pytest.mark.parametrize(
    ("case", "spared"),
    [
        ("coronal", None),
        ("nine_encodings", None),
        ("reversed_order", 0x00291010),
        ("reversed_order", 0x00291020),
    ],
)
def test_a_real_mosaic_is_cut_the_same_once_anonymised(corpus, tmp_path, case, spared):
    (paths,) = mr_series_in(corpus / f"siemens_mosaic_{case}").values()
    anonymised = dcmread(paths[0])
    for tag in [each.tag for each in anonymised if each.is_private and each.tag != spared]:
        del anonymised[tag]
    before, after = (
        read_series(each).volumes[0].load() for each in (paths[:1], saved([anonymised], tmp_path))
    )
    np.testing.assert_array_equal(after.voxels, before.voxels)
    np.testing.assert_allclose(after.affine, before.affine)
