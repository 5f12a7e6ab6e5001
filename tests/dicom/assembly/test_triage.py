import numpy as np
import pytest

from mriqc_daemon.dicom.assembly import read_series
from tests.support.vendors import classic, saved, turned, voxels


def scan_of(tmp_path, image_type="ORIGINAL/PRIMARY/M", name="t2_tse", **attributes):
    instances = classic(3, ImageType=image_type.split("/"), SeriesDescription=name, **attributes)
    return read_series(saved(instances, tmp_path))


@pytest.mark.parametrize(
    ("image_type", "name", "reason"),
    [
        ("ORIGINAL/PRIMARY/M", "AAHead_Scout_64ch", "Localizers"),
        ("ORIGINAL/PRIMARY/OTHER", "3Pl Loc SSFSE", "Localizers"),
        ("ORIGINAL/PRIMARY/M_FFE/M/FFE", "SURVEY", "Localizers"),
        ("ORIGINAL/PRIMARY/LOCALIZER", "", "Localizers"),
        ("ORIGINAL/PRIMARY/OTHER", "ASSET Calibration", "Calibration"),
        ("DERIVED/PRIMARY/DIFFUSION/FA/ND", "", "Derived maps"),
        ("ORIGINAL/PRIMARY/T1 MAP/T1/UNSPECIFIED", "", "Derived maps"),
        ("ORIGINAL/PRIMARY/T2/T2/UNSPECIFIED", "", "Derived maps"),
        ("DERIVED/PRIMARY/M/SUB", "", "Derived maps"),
        ("DERIVED/SECONDARY/PROCESSED", "Apparent Diffusion Coefficient (mm2/s)", "Derived maps"),
        ("DERIVED/PRIMARY/M/MIP_SAG", "", "Projections"),
        ("DERIVED/SECONDARY/PROJECTION IMAGE", "", "Projections"),
        ("ORIGINAL/PRIMARY/P/ND", "", "Phase"),
        ("ORIGINAL/PRIMARY/I_FFE/I/FFE", "", "Phase"),
        ("ORIGINAL/PRIMARY/R/ND", "", "Real"),
    ],
)
def test_what_is_never_judged(tmp_path, image_type, name, reason):
    scan = scan_of(tmp_path, image_type, name)
    assert scan.exempt.startswith(reason)
    assert scan.stacks[0].slices == 3
    np.testing.assert_array_equal(scan.volumes[0].load().voxels, voxels(3))  # for its thumbnail


@pytest.mark.parametrize(
    ("image_type", "name", "attributes"),
    [
        ("DERIVED/PRIMARY/DIXON/WATER", "t1_vibe_dixon_W", {}),
        ("DERIVED/PRIMARY/DIXON/IN_PHASE", "t1_vibe_dixon_in", {}),
        ("DERIVED/PRIMARY/W/W/DERIVED", "sub-01 mDIXON FA 10", {}),
        ("ORIGINAL/PRIMARY/T2/NONE", "t2_tse", {}),
        ("DERIVED/PRIMARY/MPR/NORM", "t1_mprage_MPR_cor", {}),
        ("DERIVED/SECONDARY/REFORMATTED/AVERAGE", "Ax reformat", {}),
        ("ORIGINAL/PRIMARY/R/ND", "t1_tir", {"ScanningSequence": ["SE", "IR"]}),
        ("ORIGINAL/PRIMARY/M", "T2 local staging, epilepsy, FA 20", {}),
        ("ORIGINAL/PRIMARY/OTHER", "", {"Manufacturer": "GE", "ProtocolName": "Loc and DTI"}),
    ],
)
def test_what_is_judged(tmp_path, image_type, name, attributes):
    scan = scan_of(tmp_path, image_type, name, **attributes)
    assert (scan.exempt, scan.needs_baseline, len(scan.volumes)) == (None, None, 1)


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"ScanningSequence": ["EP", "GR"]}, "Echo-planar"),
        ({"SequenceName": "*epfid2d1_64"}, "Echo-planar"),
        ({"DiffusionBValue": 800.0}, "Diffusion"),
        ({"image_type": "DERIVED/PRIMARY/DIFFUSION/TRACEW"}, "Diffusion"),
        ({"name": "3D_pCASL"}, "Arterial"),
        ({"SequenceName": "*fm2d2r"}, "Field maps"),
    ],
)
def test_what_needs_a_baseline(tmp_path, attributes, reason):
    assert scan_of(tmp_path, **attributes).needs_baseline.startswith(reason)


def test_colour_images_are_described_but_not_judged(tmp_path):
    scan = scan_of(tmp_path, SamplesPerPixel=3, PhotometricInterpretation="RGB", BitsAllocated=8)
    assert (scan.exempt, scan.stacks[0].slices) == ("Colour images are not checked.", 3)


def test_a_map_without_geometry_is_exempt_rather_than_failed(tmp_path):
    scan = scan_of(tmp_path, "DERIVED/PRIMARY/ADC", ImagePositionPatient=None)
    assert (scan.exempt, scan.stacks) == ("Derived maps are not checked.", ())


def test_a_secondary_picture_without_geometry_is_exempt_rather_than_failed(tmp_path):
    scan = scan_of(tmp_path, "DERIVED/SECONDARY/OTHER", "Mean curve", ImagePositionPatient=None)
    assert scan.exempt.startswith("Secondary pictures")


def test_ge_marks_phase_only_in_a_private_attribute(tmp_path):
    phase, magnitude = classic(3, seed=1), classic(3, seed=2, first_number=4)
    for instance in phase:
        instance.private_block(0x0043, "GEMS_PARM_01", create=True).add_new(0x2F, "SS", 1)
    (volume,) = read_series(saved(phase + magnitude, tmp_path)).volumes
    np.testing.assert_array_equal(volume.load().voxels, voxels(3, seed=2))


@pytest.mark.parametrize(("origin", "is_exempt"), [("DERIVED", True), ("ORIGINAL", False)])
def test_rotating_views_are_projections_unless_acquired(tmp_path, origin, is_exempt):
    views = [classic(1, affine=turned(20 * n), ImageType=[origin, "PRIMARY"])[0] for n in range(6)]
    assert bool(read_series(saved(views, tmp_path)).exempt) == is_exempt


@pytest.mark.parametrize(("slices", "is_exempt"), [((3, 3, 1), True), ((12, 1, 1), False)])
def test_three_planes_are_a_localizer_unless_one_is_a_real_stack(tmp_path, slices, is_exempt):
    planes = zip(slices, (turned(0), turned(90), turned(90, "y")), strict=True)
    instances = [each for count, affine in planes for each in classic(count, affine=affine)]
    assert bool(read_series(saved(instances, tmp_path)).exempt) == is_exempt
