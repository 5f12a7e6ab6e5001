from itertools import permutations
from pathlib import Path

import pytest

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.advice import ADVICE, TIMED_ADVICE, advise
from mriqc_daemon.records.verdict import Finding, FindingKind, Plane, Stack

ONE_VOLUME = (Stack(64, 64, 8, 1, (1, 1, 5), Plane.AXIAL),)
MANY_VOLUMES = (Stack(64, 64, 8, 40, (1, 1, 5), Plane.AXIAL),)


def findings(*kinds):
    return tuple(Finding(kind, 0, 0, (1,)) for kind in kinds)


@pytest.mark.parametrize("kind", FindingKind)
@pytest.mark.parametrize(
    ("acquisition", "stacks"),
    [
        (Acquisition(dynamic=True), ONE_VOLUME),
        (Acquisition(contrast_given=True, sequence="GR", dimensions="3D"), ONE_VOLUME),
        (Acquisition(protocol_name="vibe_arterial"), ONE_VOLUME),
        (Acquisition(contrast_given=True, sequence="EP"), MANY_VOLUMES),
        (Acquisition(protocol_name="ep2d_perf"), MANY_VOLUMES),
    ],
)
def test_a_dynamic_series_is_never_to_be_repeated(kind, acquisition, stacks):
    assert "repeat" not in advise(findings(kind), acquisition, stacks)[1].lower()


def test_a_static_series_after_contrast_may_be():
    given = Acquisition(contrast_given=True, sequence="GR", dimensions="3D", inversion_time_ms=900)
    assert advise(findings(FindingKind.MOTION), given, ONE_VOLUME)[1].startswith("Repeat")


@pytest.mark.parametrize("kinds", [*permutations([FindingKind.MOTION, FindingKind.SIGNAL_LOSS])])
def test_a_void_is_a_matter_of_safety_whatever_else_is_found(kinds):
    found, advice = advise(findings(*kinds), Acquisition(), ONE_VOLUME)
    assert found.count("Signal loss") == 1
    assert "MR safety procedure" in advice and "repeat" not in advice.lower()


def test_the_guide_prints_the_table():
    guide = (Path(__file__).parents[2] / "docs" / "radiographers.md").read_text()
    assert [text for text in (*ADVICE.values(), TIMED_ADVICE) if text not in guide] == []
