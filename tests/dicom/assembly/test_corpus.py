"""Real series from six vendors, against figures that dcm2niix confirmed."""

import json

import numpy as np
import pytest

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.dicom.assembly.frames import read_frames
from mriqc_daemon.dicom.assembly.stacks import sort_into_stacks
from mriqc_daemon.dicom.assembly.voxels import load_volume
from mriqc_daemon.records.acquisition import Anatomy
from tests.support.vendors import mr_series_in


@pytest.fixture(scope="module")
def cases(corpus, real_data):
    """The files and expected figures of each MR series, by case name and series number."""
    expected = json.loads((real_data / "dicom-expected.json").read_text())["cases"]
    found = {}
    for name, case in expected.items():
        files = mr_series_in(corpus / name)
        for series in case["series"]:
            if series["is_mr_image_series"]:
                found[name, series["series_number"]] = files[series["series_instance_uid"]], series
    assert len(found) >= 30
    return found


@pytest.fixture(scope="module")
def scans(cases):
    return {key: read_series(paths) for key, (paths, _) in cases.items()}


def scan_of(scans, name):
    return next(scan for (case, _), scan in scans.items() if case == name)


def test_stacks_are_as_expected(cases, scans):
    for key, (_, expected) in cases.items():
        stacks = sorted(scans[key].stacks, key=lambda stack: stack.plane)
        wanted = sorted(expected["stacks"], key=lambda stack: stack["plane"])
        for stack, want in zip(stacks, wanted, strict=True):
            for name in ("rows", "cols", "slices", "volumes", "plane"):
                assert getattr(stack, name) == want[name], (key, name)
            assert list(stack.spacing_mm) == pytest.approx(want["spacing_mm"], abs=0.01), key


def test_voxel_sums_and_centroids_are_as_expected(cases):
    for key, (paths, expected) in cases.items():
        stacks = sort_into_stacks(frame for path in paths for frame in read_frames(path))
        total, moment = 0.0, np.zeros(4)
        for volume in (load_volume(frames) for stack in stacks for frames in stack.volumes):
            assert not volume.unreadable, key
            total += volume.voxels.sum(dtype=float)
            mass = np.abs(volume.voxels, dtype=float)
            profiles = [mass.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
            moment += volume.affine @ [*(p @ np.arange(len(p)) for p in profiles), mass.sum()]
        assert total == pytest.approx(expected["voxel_sum"], rel=1e-5), key
        if total:
            centroid = moment[:3] / moment[3]
            assert centroid == pytest.approx(expected["centroid_lps_mm"], abs=0.03), key


def test_no_real_series_is_called_incomplete(scans):
    assert [key for key, scan in scans.items() if scan.gaps] == []


def test_localizers_and_maps_are_exempt(scans):
    assert {key: scan.exempt for key, scan in scans.items() if scan.exempt} == {
        ("ge_three_plane_localizer", 1): "Localizers are not checked.",
        ("siemens_enhanced_three_plane_localizer", 7): "Localizers are not checked.",
        ("siemens_xa30_classic_map_and_capture", 19001): "Derived maps are not checked.",
        ("siemens_xa30_enhanced_dwi_and_maps", 11): "Derived maps are not checked.",
    }


def test_only_structural_series_are_judged_without_a_baseline(scans):
    structural = {name for (name, _), s in scans.items() if not (s.exempt or s.needs_baseline)}
    assert structural == {
        "derived_deflate_japanese_name",
        "ge_acr_phantom_t2",
        "ge_multi_echo_single_slice",
        "hitachi_iso2022_shoulder",
        "nonsquare_pixels_slope_per_slice",
        "philips_dual_echo_magnitude_phase",
        "philips_enhanced_all_zero",
        "philips_enhanced_with_raw_object",
        "philips_t1_mprage_head",
        "philips_two_stacks_in_one_series",
        "siemens_t1_2d_sag_head",
        "siemens_xa30_enhanced_t1_head",
    }


@pytest.mark.parametrize(
    ("name", "judged"),
    [
        ("philips_dual_echo_magnitude_phase", 2),
        ("philips_enhanced_fieldmap", 1),
        ("siemens_mosaic_nine_encodings", 8),
    ],
)
def test_a_sample_of_the_magnitude_volumes_is_judged(scans, name, judged):
    volumes = scan_of(scans, name).volumes
    assert len(volumes) == judged
    assert all(volume.load().voxels.min() >= 0 for volume in volumes)


@pytest.mark.parametrize(
    "name", ["siemens_t1_2d_sag_head", "ge_acr_phantom_t2", "philips_t1_mprage_head"]
)
def test_each_vendors_count_shows_that_an_end_slice_is_missing(cases, scans, name):
    paths = next(paths for (case, _), (paths, _) in cases.items() if case == name)
    last = scan_of(scans, name).volumes[0].images[-1].sop_instance_uid
    rest = [path for path in paths if read_frames(path)[0].instance.uid != last]
    assert len(read_series(rest).gaps) == 1


def test_a_slice_missing_from_one_time_point_is_found_there(cases):
    paths, _ = cases["ge_fmri", 4]
    scan = read_series([path for path in paths if read_frames(path)[0].instance.number != 20])
    (gap,) = scan.gaps
    assert (gap.volume, [image.number for image in gap.images]) == (1, [19, 21])


def test_enhanced_attributes_give_the_acquisition(scans):
    acquisition = scan_of(scans, "siemens_xa30_enhanced_t1_head").acquisition
    assert acquisition.anatomy is Anatomy.HEAD
    assert (acquisition.sequence, acquisition.dimensions) == ("GR IR", "3D")
    assert (acquisition.repetition_time_ms, acquisition.echo_time_ms) == (1800, 2.41)
    assert (acquisition.inversion_time_ms, acquisition.coil) == (900, "HeadNeck_64")
    assert (acquisition.matrix, acquisition.field_of_view_mm) == ((128, 128), (256, 256))


def test_a_rectangular_matrix_lies_the_same_way_as_its_image(scans):
    assert scan_of(scans, "siemens_sag_rectangular_matrix").acquisition.matrix == (64, 42)
