"""Whole series: order, encodings, damage and limits."""

import tracemalloc
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import dcmread, dcmwrite, uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate, generate_frames

from mriqc_daemon.dicom import limits
from mriqc_daemon.dicom.assembly import read_series, series
from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind, Plane, Stack
from tests.support.vendors import (
    AXIAL,
    classic,
    compressed,
    dataset,
    enhanced,
    mosaic,
    rewritten,
    saved,
    voxels,
)

CODECS = ["dcmcrle", "dcmcjpeg", "dcmcjpls"]


def essence(scan):
    volumes = [(v.stack, v.index, v.images, v.load().voxels.tobytes()) for v in scan.volumes]
    return scan.stacks, scan.gaps, scan.acquisition, volumes


def test_a_sheared_volume_of_fractions_survives_the_round_trip(tmp_path):
    affine = AXIAL.copy()
    affine[1, 0] = 1.5
    volume = Volume(voxels() / 7 - 100, affine)
    scan = read_series(saved(mr_series(volume), tmp_path))
    assert scan.stacks == (Stack(32, 40, 8, 1, (1, 2, 4), Plane.AXIAL),)
    assert (scan.gaps, scan.exempt, scan.needs_baseline) == ((), None, None)
    loaded = scan.volumes[0].load()
    np.testing.assert_allclose(loaded.voxels, volume.voxels, atol=0.01)
    np.testing.assert_allclose(loaded.affine, affine)


@pytest.fixture(scope="module")
def tangle(tmp_path_factory):
    """Two echoes, a duplicate of one under new UIDs, and no instance numbers."""
    echoes = [classic(4, seed, EchoTime=te, InstanceNumber="") for seed, te in enumerate([9, 5, 9])]
    return saved([*chain(*echoes)], tmp_path_factory.mktemp("tangle"))


@settings(max_examples=20)
@given(order=st.permutations(range(12)), count=st.integers(1, 12))
def test_the_order_of_files_never_matters(tangle, order, count):
    paths = [tangle[index] for index in order[:count]]
    assert essence(read_series(paths)) == essence(read_series(sorted(paths)))


def test_duplicates_under_new_uids_are_further_volumes(tangle):
    scan = read_series(tangle)
    assert (scan.stacks[0].slices, scan.stacks[0].volumes, scan.gaps) == (4, 3, ())
    np.testing.assert_array_equal(scan.volumes[0].load().voxels, voxels(4, seed=1))


@pytest.mark.parametrize("undefined_lengths", [False, True])
@pytest.mark.parametrize(
    "syntax",
    [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian],
)
def test_enhanced_frames_in_any_order_and_encoding(tmp_path, syntax, undefined_lengths):
    instance = enhanced([classic()[index] for index in (3, 0, 7, 1, 2, 6, 5, 4)])
    instance.file_meta.TransferSyntaxUID = syntax
    for sequence in (element for element in instance.iterall() if element.VR == "SQ"):
        sequence.is_undefined_length = undefined_lengths
        for item in sequence.value:
            item.is_undefined_length_sequence_item = undefined_lengths
    (volume,) = read_series(saved([instance], tmp_path)).volumes
    np.testing.assert_array_equal(volume.load().voxels, voxels())
    assert [image.frame for image in volume.images] == [2, 4, 5, 1, 8, 7, 6, 3]


@pytest.mark.parametrize("implicit", [False, True])
def test_a_file_without_preamble_or_meta(tmp_path, implicit):
    (instance,) = classic(1)
    del instance.file_meta, instance.preamble
    dcmwrite(tmp_path / "bare", instance, implicit_vr=implicit, little_endian=True)
    np.testing.assert_array_equal(
        read_series([tmp_path / "bare"]).volumes[0].load().voxels, voxels(1)
    )


@pytest.mark.parametrize(
    "variant", ["", "_implicit", "_bigendian", "_expb", "_padded", "_RLE", "_jp2klossless"]
)
def test_signed_pixels_agree_with_pydicom(variant):
    path = Path(get_testdata_file(f"MR_small{variant}.dcm", download=False))
    plain = dcmread(get_testdata_file("MR_small.dcm", download=False)).pixel_array
    np.testing.assert_array_equal(read_series([path]).volumes[0].load().voxels[0], plain)


def test_bits_above_those_stored_are_ignored(tmp_path):
    pixels = np.full((32, 40), 0x8FFF, "<u2").tobytes()
    instances = classic(1, BitsStored=12, HighBit=11, PixelRepresentation=1, PixelData=pixels)
    assert (read_series(saved(instances, tmp_path)).volumes[0].load().voxels == -1).all()


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_frames(tmp_path, codec):
    (path,) = saved([enhanced(classic())], tmp_path)
    loaded = read_series([compressed(path, codec)]).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels, voxels())


def test_lossy_jpeg_of_12_bits(tmp_path):
    (path,) = saved(classic(1, BitsStored=12, HighBit=11), tmp_path)
    loaded = read_series([compressed(path, "dcmcjpeg +ee +q 100")]).volumes[0].load()
    np.testing.assert_allclose(loaded.voxels, voxels(1), atol=4)


def test_high_throughput_jpeg_2000(tmp_path):
    ramp_from_openjph = bytes.fromhex(
        "ff4fff5100294000000000080000000800000000000000000000000800000008000000000000000000010b01"
        "01ff500008000200000005ff52000c00020001000104044001ff5c00072068686868ff90000a000000000049"
        "0001ff93c002dfff7f0f0f7ffc873f1dd1c8fec3ed0ff082379cc21e2efd0050512100d73800c002a2001560"
        "b66ddbaa70827500befbf6edfbc04201ecb600ffd9"
    )
    layout = {"Rows": 8, "Columns": 8, "BitsStored": 12, "HighBit": 11}
    (instance,) = classic(1, PixelData=encapsulate([ramp_from_openjph]), **layout)
    instance.file_meta.TransferSyntaxUID = uid.HTJ2KLossless
    loaded = read_series(saved([instance], tmp_path)).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels.ravel(), 60 * np.arange(64))


def test_monochrome1_is_turned_so_that_air_is_dark(tmp_path):
    instances = classic(PhotometricInterpretation="MONOCHROME1")
    for instance in instances:
        instance.PixelData = (4095 - instance.pixel_array).astype("<u2").tobytes()
    loaded = read_series(saved(instances, tmp_path)).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels, voxels() - voxels().min())


@pytest.mark.parametrize("has_standard_position", [False, True])
def test_philips_private_position_stands_in_for_a_missing_one(tmp_path, has_standard_position):
    instances = classic()
    for instance in instances:
        position = [0, 0, 0] if has_standard_position else instance.pop(0x00200032).value
        private = dataset(ImagePositionPatient=position, RescaleSlope=7)
        instance.add_new(0x2005140F, "SQ", [private])
    loaded = read_series(saved(instances, tmp_path)).volumes[0].load()
    np.testing.assert_array_equal(loaded.voxels, voxels())
    np.testing.assert_allclose(loaded.affine, AXIAL)


def test_a_concatenation_is_one_volume_and_needs_all_its_parts(tmp_path):
    whole = {"ConcatenationUID": "1.2.3", "InConcatenationTotalNumber": 2}
    parts = [
        enhanced(classic()[start : start + 4], ConcatenationFrameOffsetNumber=start, **whole)
        for start in (0, 4)
    ]
    paths = saved(parts, tmp_path)
    scan = read_series(paths)
    assert (scan.gaps, [image.number for image in scan.volumes[0].images]) == ((), [*range(1, 9)])
    assert read_series(paths[:1]).gaps


def test_a_long_series_is_sampled_from_first_to_last(tmp_path):
    times = [classic(2, seed, TemporalPositionIdentifier=seed + 1) for seed in range(15)]
    scan = read_series(saved([*chain(*times)], tmp_path))
    assert [volume.index for volume in scan.volumes] == [0, 2, 4, 6, 8, 10, 12, 14]
    np.testing.assert_array_equal(scan.volumes[-1].load().voxels, voxels(2, seed=14))


@pytest.mark.parametrize("victim", [0, 3, 7])
@pytest.mark.parametrize("kept_bytes", [0, 100, 500, -1000])
def test_a_truncated_file_costs_only_itself(tmp_path, victim, kept_bytes):
    paths = saved(classic(), tmp_path)
    paths[victim].write_bytes(paths[victim].read_bytes()[:kept_bytes])
    scan = read_series(paths)
    assert [gap.kind for gap in scan.gaps] == [FindingKind.INCOMPLETE]
    np.testing.assert_array_equal(scan.volumes[0].load().voxels, np.delete(voxels(), victim, 0))


@pytest.mark.parametrize(
    "damage",
    [{"Rows": b"\x10\0"}, {"ImagePositionPatient": b"nan\\0\\0"}, {"PixelSpacing": b"0\\0"}],
)
def test_a_corrupt_end_slice_never_reads_as_complete(tmp_path, damage):
    paths = saved(classic(), tmp_path)
    rewritten(paths[-1], **damage)
    scan = read_series(paths)
    assert scan.gaps
    assert [stack.slices for stack in scan.stacks] == [7]


@pytest.mark.parametrize("codec", [None, *CODECS])
def test_a_truncated_multi_frame_keeps_its_first_frames(tmp_path, codec):
    (path,) = saved([enhanced(classic())], tmp_path)
    path.write_bytes((compressed(path, codec) if codec else path).read_bytes()[:-500])
    scan = read_series([path])
    assert scan.gaps
    np.testing.assert_array_equal(scan.volumes[0].load().voxels, voxels()[:7])


@pytest.mark.parametrize("codec", CODECS)
def test_a_slice_that_fails_to_decode_is_named(tmp_path, codec):
    paths = [compressed(path, codec) for path in saved(classic(3), tmp_path)]
    broken = dcmread(paths[2])
    (frame,) = generate_frames(broken.PixelData, number_of_frames=1)
    broken.PixelData = encapsulate([frame[:30] + bytes(200) + frame[-4:]])
    broken.save_as(paths[2])
    loaded = read_series(paths).volumes[0].load()
    assert loaded.unreadable == (2,)
    np.testing.assert_array_equal(loaded.voxels, voxels(3)[[0, 1, 1]])
    with pytest.raises(UserError, match="could not be decoded"):
        read_series(paths[2:]).volumes[0].load()


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"ImageOrientationPatient": None}, "position, orientation and pixel spacing"),
        ({"PixelData": b""}, "no pixel data"),
        ({"NumberOfFrames": 50_001}, "more than 50,000 frames"),
        ({"Rows": 65535, "Columns": 65535}, "more than 2048 MiB"),
    ],
)
def test_what_cannot_be_assembled_is_refused_with_its_cause(tmp_path, attributes, cause):
    with pytest.raises(UserError, match=cause):
        read_series(saved(classic(2, **attributes), tmp_path))


def test_a_series_of_too_many_frames_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(series, "MAX_FRAMES_PER_SERIES", 7)
    with pytest.raises(UserError, match="more than 7 frames"):
        read_series(saved(classic(), tmp_path))


def test_a_deflate_bomb_is_refused_before_it_takes_memory(tmp_path, monkeypatch):
    (instance,) = classic(1, PixelData=bytes(40 * limits.MIB))
    instance.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    paths = saved([instance], tmp_path)
    monkeypatch.setattr(limits, "MAX_OBJECT_BYTES", 32 * limits.MIB)
    tracemalloc.start()
    with pytest.raises(UserError, match="inflates to more than"):
        read_series(paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * limits.MIB


@pytest.fixture(scope="module")
def specimens(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specimens")
    paths = saved([*classic(4), enhanced(classic(3)), mosaic(classic(5))], folder)
    return paths[:3], [path.read_bytes() for path in paths[3:]]


@settings(max_examples=200)
@given(which=st.integers(0, 2), seed=st.integers(0, 2**32), alone=st.booleans())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_mutated_header_raises_nothing_but_a_user_error(specimens, which, seed, alone):
    others, contents = specimens
    random, content = np.random.default_rng(seed), bytearray(contents[which])
    for at in random.integers(132, content.index(b"\xe0\x7f\x10\0") + 12, random.integers(1, 6)):
        content[at] = random.choice([*b"\0\xff-09e\\.", random.integers(256)])
    mutant = others[0].with_name("mutant")
    mutant.write_bytes(content)
    with suppress(UserError):
        assert report_header(mutant)
    try:
        scan = read_series([mutant] if alone else [mutant, *others])
    except UserError:
        assert alone
        return
    for volume in scan.volumes:
        assert len(volume.load().voxels) == len(volume.images)
