from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.repeats import Attempt, link
from mriqc_daemon.records.verdict import Plane

START = datetime(2025, 3, 3, 9)
USUAL = Acquisition(
    protocol_name="t1_tse_tra",
    laterality="L",
    sequence="SE",
    reconstruction="ORIGINAL M ND",
    repetition_time_ms=600,
    echo_time_ms=10,
    slice_thickness_mm=4,
    centre_lps_mm=(0, 0, 0),
)


def attempt(minute, plane=Plane.AXIAL, slices=24, **changes):
    changes = {"acquired_at": START + timedelta(minutes=minute)} | changes
    return Attempt(minute, replace(USUAL, **changes), plane, slices)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"protocol_name": "T1 TSE TRA RPT"},
        {"protocol_name": "repeat t1_tse_tra"},
        {"protocol_name": "t1_tse_tra_2"},
        {"repetition_time_ms": 520, "averages": 1},
        {"centre_lps_mm": (4, -6, 10)},
        {"slices": 40, "centre_lps_mm": (0, 0, 36)},
        {"acquired_at": None},
    ],
)
def test_another_try_is_a_repeat(changes):
    assert link([attempt(1), attempt(5, **changes)]) == {5: 1}


@pytest.mark.parametrize(
    "changes",
    [
        {"contrast_given": True},
        {"centre_lps_mm": (0, 0, 35)},
        {"centre_lps_mm": None},
        {"laterality": "R"},
        {"reconstruction": "ORIGINAL M NORM"},
        {"acquired_at": START + timedelta(minutes=1)},
        {"plane": Plane.SAGITTAL},
        {"echo_time_ms": 90},
        {"fat_suppressed": True},
        {"protocol_name": "t1_tse_tra_flexion"},
    ],
)
def test_anything_else_is_not(changes):
    assert link([attempt(1), attempt(5, **changes)]) == {}


def test_time_points_are_not_repeats():
    assert link([attempt(minute, dynamic=True) for minute in (1, 2, 3)]) == {}


def test_phases_under_one_name_are_not_repeats():
    phase = {"contrast_given": True, "sequence": "GR", "dimensions": "3D"}
    again = attempt(9, protocol_name="t1_tse_tra RPT", **phase)
    assert link([*(attempt(minute, **phase) for minute in (1, 2, 3)), again]) == {9: 1}


def test_numbered_phases_after_contrast_are_not_repeats():
    names = enumerate(["post_1", "post_2", "post_2_rpt"])
    assert link([attempt(n, protocol_name=name, contrast_given=True) for n, name in names]) == {
        2: 1
    }


def test_an_injection_in_between_counts_though_the_header_is_silent():
    injected = attempt(3, protocol_name="angio", contrast_given=True)
    assert link([attempt(1), injected, attempt(5), attempt(7)]) == {7: 5}


def test_every_try_is_linked_to_the_first_at_its_station_in_any_order_of_arrival():
    upper = {"centre_lps_mm": (0, 0, 250)}
    exam = [attempt(9), attempt(3, **upper), attempt(1), attempt(7, **upper), attempt(5)]
    assert link(exam) == {5: 1, 9: 1, 7: 3}


@pytest.mark.parametrize(
    ("changes", "is_linked"),
    [
        ({"protocol_name": "t1_blade_tra"}, True),
        ({"protocol_name": "t1_tse_tra_flexion"}, False),
        ({"protocol_name": "t1_tse_tra 10min"}, False),
        ({"protocol_name": "filtered", "acquired_at": START + timedelta(minutes=1)}, False),
        ({"protocol_name": "filtered", "acquired_at": None}, False),
        ({"protocol_name": "t1_blade_tra", "centre_lps_mm": (0, 0, 35)}, False),
    ],
)
def test_a_bad_series_may_be_repeated_under_another_name(changes, is_linked):
    assert link([replace(attempt(1), is_bad=True), attempt(5, **changes)]) == (
        {5: 1} if is_linked else {}
    )


def test_another_name_is_linked_to_a_good_series_only_if_it_says_repeat():
    assert link([attempt(1), attempt(5, protocol_name="t1_blade_tra")]) == {}
    assert link([attempt(1), attempt(5, protocol_name="AX T1 REPEAT")]) == {5: 1}


@pytest.mark.parametrize(
    ("names", "how"),
    [(("post_1", "post_2"), {"contrast_given": True}), (("motor", "words"), {"sequence": "GR EP"})],
)
def test_a_bad_phase_or_task_is_not_repeated_by_the_next(names, how):
    first, second = (attempt(n, protocol_name=name, **how) for n, name in enumerate(names))
    assert link([replace(first, is_bad=True), second]) == {}
