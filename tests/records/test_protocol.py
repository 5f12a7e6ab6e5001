from dataclasses import replace

import pytest

from mriqc_daemon.records.acquisition import Acquisition, Anatomy
from mriqc_daemon.records.protocol import nearest, signature
from mriqc_daemon.records.verdict import Plane
from tests.support.learning import STACK, T2


def together(first, second, stack=STACK):
    return nearest(signature(second, [stack]), {1: signature(first, [STACK])}) == 1


@pytest.mark.parametrize(
    "changes",
    [
        {"protocol_name": "t2_tse REPEAT"},
        {"repetition_time_ms": 8200},
        {"echo_time_ms": 120},
        {"flip_angle_deg": 90},
        {"slice_thickness_mm": 5},
        {"body_part": "HEAD", "coil": "Another"},
        {"software_version": "2.0"},
        {"echo_time_ms": None},
    ],
)
def test_everyday_changes_stay_in_the_protocol(changes):
    assert together(T2, replace(T2, **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"anatomy": Anatomy.OTHER, "body_part": "KNEE"},
        {"anatomy": Anatomy.UNNAMED, "body_part": ""},
        {"echo_time_ms": 12},
        {"repetition_time_ms": 500},
        {"inversion_time_ms": 2500},
        {"sequence": "GR"},
        {"dimensions": "3D"},
        {"contrast_given": True},
        {"fat_suppressed": True},
        {"dynamic": True},
        {"reconstruction": "DERIVED"},
        {"slice_thickness_mm": 2},
    ],
)
def test_another_acquisition_under_the_same_name_does_not(changes):
    assert not together(T2, replace(T2, **changes))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"slices": 3}, True),
        ({"spacing_mm": (1.05, 1.05, None), "cols": 208}, True),
        ({"plane": Plane.CORONAL}, False),
        ({"spacing_mm": (0.45, 0.45, 5), "rows": 512, "cols": 512}, False),
        ({"rows": 128, "cols": 128}, False),
    ],
)
def test_geometry(changes, expected):
    assert together(T2, T2, replace(STACK, **changes)) is expected


def test_short_echo_times_matter_only_in_a_gradient_echo():
    for sequence, expected in (("SE", True), ("GR", False)):
        opposed = replace(T2, sequence=sequence, echo_time_ms=2.3)
        assert together(opposed, replace(opposed, echo_time_ms=4.6)) is expected


def test_the_coil_stands_in_for_a_missing_body_part():
    knee = Acquisition(coil="Knee_15")
    assert not together(knee, Acquisition(coil="HE1-4;NE1,2"))
    assert together(Acquisition(coil="HE1-4"), Acquisition(coil="HE1-4;NE1,2"))


def test_among_protocols_that_fit_the_name_decides_and_then_the_settings():
    anchors = {
        1: signature(T2, [STACK]),
        2: signature(replace(T2, protocol_name="epilepsy", echo_time_ms=120), [STACK]),
    }
    assert nearest(signature(replace(T2, echo_time_ms=119), [STACK]), anchors) == 1
    renamed = replace(T2, protocol_name="again", echo_time_ms=119)
    assert nearest(signature(renamed, [STACK]), anchors) == 2
