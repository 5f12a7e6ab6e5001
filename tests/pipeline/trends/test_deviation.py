import json
from dataclasses import replace
from datetime import timedelta

import pytest

from mriqc_daemon.config.trends import Tolerances
from mriqc_daemon.demo.history import T2
from mriqc_daemon.pipeline.trends.deviation import compare
from mriqc_daemon.records.verdict import Status
from mriqc_daemon.store import deviations, retention, series
from tests.support.node import run

USUAL = replace(T2, inversion_time_ms=2500, echo_train_length=15, pixel_bandwidth_hz=220)


def found(others=(USUAL,) * 20, tolerances=None, **changes):
    deviating = compare(replace(USUAL, **changes), others, tolerances or Tolerances())
    return [(each.parameter, each.value, each.usual) for each in deviating]


@pytest.mark.parametrize(
    ("attribute", "near", "far", "expected"),
    [
        ("repetition_time_ms", 5000, 5100, ("TR", "5100 ms", "4200 ms")),
        ("echo_time_ms", 90, 89.5, ("TE", "89.5 ms", "100 ms")),
        ("inversion_time_ms", 2400, 2200, ("TI", "2200 ms", "2500 ms")),
        ("flip_angle_deg", 130, 120, ("flip angle", "120 degrees", "150 degrees")),
        ("echo_train_length", 17, 21, ("echo train length", "21", "15")),
        ("averages", 2.1, 1, ("number of averages", "1", "2")),
        ("pixel_bandwidth_hz", 230, 300, ("bandwidth", "300 Hz/pixel", "220 Hz/pixel")),
        ("matrix", (240, 256), (192, 256), ("matrix", "256 x 192", "256 x 256")),
        (
            "field_of_view_mm",
            (250, 250),
            (230, 280),
            ("field of view", "280 x 230 mm", "230 x 230 mm"),
        ),
        ("slice_thickness_mm", 4.1, 5, ("slice thickness", "5 mm", "4 mm")),
        ("coil", "Head 20", "Body", ("coil", "Body", "Head 20")),
    ],
)
def test_each_setting_has_its_tolerance(attribute, near, far, expected):
    assert found(**{attribute: near}) == []
    assert found(**{attribute: far}) == [expected]


def test_a_site_sets_the_tolerances():
    assert found(tolerances=Tolerances(echo_time=0), echo_time_ms=101)
    assert not found(tolerances=Tolerances(echo_time=50), echo_time_ms=140)


def test_nothing_is_usual_among_few_series():
    assert not found([USUAL] * 9, averages=1, coil="Body")


def test_a_setting_that_is_fitted_to_each_patient_has_no_usual_value():
    others = [replace(USUAL, field_of_view_mm=(n, n), coil=f"SP{n}") for n in range(200, 400, 10)]
    assert not found(others, field_of_view_mm=(420, 420), coil="SP9")


def test_a_silent_header_is_no_deviation():
    assert not found(echo_time_ms=None, matrix=None, coil="")
    assert not found([replace(USUAL, echo_time_ms=None)] * 20, echo_time_ms=5)


def test_a_swapped_phase_direction_is_no_deviation():
    assert not found([replace(USUAL, matrix=(192, 256))] * 20, matrix=(256, 192))


def test_the_note_is_kept_with_the_verdict_and_goes_with_the_series(hospital):
    hospital.scan([50] * 10)
    (odd,) = hospital.scan(echo_time_ms=120)
    record = json.loads(run("deviations", "--data-dir", hospital.store.root, "--json").stdout)
    assert (record["parameter"], record["value"], record["usual"]) == ("TE", "120 ms", "100 ms")
    with hospital.store.write() as db:
        judgement = series.judgement(db, odd)
        retention.erase(db, odd)
        assert not deviations.since(db, 0)
    assert judgement.notes == ("Protocol deviation: TE is 120 ms; usually 100 ms.",)
    assert judgement.verdict.status is Status.PASSED


def test_a_lasting_edit_soon_stops_being_noted(hospital):
    hospital.scan([50] * 60)
    hospital.scan([50] * 60, averages=1)
    assert len(run("deviations", "--data-dir", hospital.store.root).stdout.splitlines()) == 11


def test_old_series_that_come_late_do_not_redefine_the_usual(hospital):
    hospital.scan([50] * 50)
    present, hospital.clock = hospital.clock, hospital.clock - timedelta(900)
    hospital.scan([50] * 60, averages=1)
    hospital.clock = present
    usual, odd = hospital.scan() + hospital.scan(averages=1)
    with hospital.store.read() as db:
        assert not series.judgement(db, usual).notes
        assert series.judgement(db, odd).notes
