import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mriqc_daemon.dicom.assembly import read_series
from tests.support.vendors import AXIAL, classic, enhanced, mosaic, saved, shifted, turned, voxels


@pytest.fixture(scope="module", params=["in order", "interleaved", "unnumbered"])
def twenty(request, tmp_path_factory):
    instances = classic(20)
    for number, instance in enumerate(instances[1::2] + instances[::2], 1):
        if request.param != "in order":
            instance.InstanceNumber = number if request.param == "interleaved" else None
    return saved(instances, tmp_path_factory.mktemp("twenty"))


@settings(max_examples=40)
@given(lost=st.sets(st.integers(1, 18), min_size=1, max_size=7))
def test_lost_slices_are_found_between_their_neighbours(twenty, lost):
    kept = [index for index in range(20) if index not in lost]
    scan = read_series([twenty[index] for index in kept])
    (gap,) = scan.gaps
    assert {kept[index] for index in gap.slices} == {i for i in kept if {i - 1, i + 1} & lost}
    assert [image.sop_instance_uid for image in gap.images] == [
        twenty[kept[index]].name for index in gap.slices
    ]
    assert scan.stacks[0].spacing_mm[2] == 4


def test_most_slices_lost(twenty):
    assert read_series([twenty[index] for index in (0, 1, 4, 7, 10, 13)]).gaps


def test_every_other_slice_lost(tmp_path):
    assert read_series(saved(classic()[::2], tmp_path)).gaps


def test_a_frame_lost_from_an_enhanced_image(tmp_path):
    instances = classic()
    (gap,) = read_series(saved([enhanced(instances[:3] + instances[5:])], tmp_path)).gaps
    assert gap.slices == (2, 3)


def test_a_series_numbered_again_after_losing_a_slice(tmp_path):
    instances = classic(4) + classic(4, affine=shifted(AXIAL, 5), first_number=5)
    assert read_series(saved(instances, tmp_path)).gaps


@pytest.mark.parametrize("order", ["by time", "by slice"])
@pytest.mark.parametrize(("time", "level"), [(0, 0), (0, 2), (1, 0), (1, 4), (2, 4)])
def test_a_slice_lost_from_one_unlabelled_time_point(tmp_path, order, time, level):
    times = [classic(5, seed) for seed in range(3)]
    rows = times if order == "by time" else zip(*times, strict=True)
    for number, instance in enumerate((each for row in rows for each in row), 1):
        instance.InstanceNumber = number
    del times[time][level]
    scan = read_series(saved([each for row in times for each in row], tmp_path))
    assert [gap.volume for gap in scan.gaps] == [time]
    assert (scan.stacks[0].slices, scan.stacks[0].volumes) == (5, 2)
    for seed, volume in enumerate(scan.volumes):
        wanted = np.delete(voxels(5, seed), [level] if seed == time else [], axis=0)
        np.testing.assert_array_equal(volume.load().voxels, wanted)


@pytest.mark.parametrize(
    ("second_slab", "offset"),
    [
        ({"first_number": 6}, 9),
        ({"first_number": 101}, 9),
        ({"first_number": 1}, 9),
        ({"first_number": 10}, 8.4),
        ({"first_number": 10, "StackID": "2"}, 9),
        ({"first_number": 6, "affine": turned(12)}, 0),
        ({"first_number": 6}, 3),
        ({"first_number": 6, "StackID": "2"}, 3),
        ({"first_number": 6, "AcquisitionNumber": 2}, 3),
    ],
)
def test_planned_gaps_between_slabs_are_no_fault(tmp_path, second_slab, offset):
    second = classic(5, **{"affine": shifted(AXIAL, offset)} | second_slab)
    scan = read_series(saved(classic(5) + second, tmp_path))
    assert (scan.gaps, scan.exempt) == ((), None)
    assert sum(len(volume.images) for volume in scan.volumes) == 10


def test_uneven_spacing_is_no_gap(tmp_path):
    instances = classic(6)
    for instance, depth in zip(instances, (0, 4, 8, 10, 17, 21), strict=True):
        instance.ImagePositionPatient = [0, 0, depth]
    assert read_series(saved(instances, tmp_path)).gaps == ()


def test_a_reference_slice_is_set_aside(tmp_path):
    instances = classic(9)
    instances[4] = classic(1, affine=turned(90), first_number=5)[0]
    scan = read_series(saved(instances, tmp_path))
    assert (scan.gaps, scan.exempt) == ((), None)
    assert ([stack.slices for stack in scan.stacks], len(scan.volumes)) == ([8, 1], 1)


@pytest.mark.parametrize(
    ("kept", "edges"), [(slice(0, 6), [(5,)]), (slice(2, 8), [(0, 5)]), (slice(0, 8), [])]
)
def test_the_planned_count_shows_what_positions_cannot(tmp_path, kept, edges):
    instances = classic()
    for instance in instances:
        instance.private_block(0x2001, "Philips Imaging DD 001", create=True).add_new(0x18, "SL", 8)
    assert [gap.slices for gap in read_series(saved(instances[kept], tmp_path)).gaps] == edges


def test_a_reference_slice_does_not_make_up_for_a_lost_one(tmp_path):
    instances = classic() + classic(1, affine=turned(90), first_number=9)
    for instance in instances:
        instance.private_block(0x2001, "Philips Imaging DD 001", create=True).add_new(0x18, "SL", 8)
    del instances[3]
    assert [gap.slices for gap in read_series(saved(instances, tmp_path)).gaps] == [(2, 3)]


@pytest.mark.parametrize(("kept", "is_whole"), [(slice(2, 8), False), (slice(0, 8), True)])
def test_in_stack_positions_show_a_lost_start(tmp_path, kept, is_whole):
    instances = classic()
    for instance in instances:
        instance.InStackPositionNumber = instance.InstanceNumber
    assert (read_series(saved(instances[kept], tmp_path)).gaps == ()) == is_whole


@pytest.mark.parametrize("layout", ["by time", "by slice", "mosaic", "enhanced"])
@pytest.mark.parametrize(("lost", "after"), [({2}, [2]), ({1, 2}, [1]), ({4, 5}, []), ((), [])])
def test_a_time_point_lost_from_the_middle(tmp_path, layout, lost, after):
    pack = {"mosaic": mosaic, "enhanced": enhanced}.get(layout)
    times = [[pack(classic(4, seed))] if pack else classic(4, seed) for seed in range(6)]
    rows = zip(*times, strict=True) if layout == "by slice" else times
    for number, instance in enumerate((each for row in rows for each in row), 1):
        instance.InstanceNumber = number
    kept = [each for time, row in enumerate(times) if time not in lost for each in row]
    assert [gap.volume for gap in read_series(saved(kept, tmp_path)).gaps] == after


def test_volumes_numbered_in_blocks_have_lost_none(tmp_path):
    volumes = [enhanced(classic(4), InstanceNumber=number) for number in (1, 2, 3, 1001, 1002)]
    assert read_series(saved(volumes, tmp_path)).gaps == ()
