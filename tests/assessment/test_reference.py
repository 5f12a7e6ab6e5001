from dataclasses import replace

import numpy as np
import pytest

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Finding, FindingKind
from tests.support.volumes import axial, head, scan_of

GAP = Finding(FindingKind.INCOMPLETE, 0, 0, ())


@pytest.mark.parametrize(
    ("scan", "cause"),
    [
        (scan_of(head(), exempt="A localizer."), "localizer"),
        (scan_of(head(), gaps=(GAP,)), "incomplete"),
        (scan_of(replace(head(), unreadable=(2,))), "incomplete"),
        (scan_of(axial(np.zeros((4, 64, 64)))), "blank"),
        (scan_of(head(side=16)), "too small"),
    ],
)
def test_what_is_not_learnt_from(assessor, scan, cause):
    with pytest.raises(UserError, match=cause):
        assessor.reference(scan, "patient")
    assert assessor.assess(scan).reference is None


def test_an_assessment_brings_the_same_reference_for_nothing(assessor):
    scan = scan_of(head(slices=3))
    made, brought = assessor.reference(scan, ""), assessor.assess(scan).reference
    np.testing.assert_array_equal(brought.thumbnails, made.thumbnails)
    np.testing.assert_allclose(brought.statistics, made.statistics)


def test_every_echo_is_kept_and_coarse_images_have_no_statistics(assessor):
    reference = assessor.reference(scan_of(head(0, side=48), head(1, side=48)), "patient")
    assert (reference.thumbnails.shape, reference.statistics) == ((2, 8, 128, 128), None)
