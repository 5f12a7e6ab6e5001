from datetime import datetime, timedelta, timezone

import pytest

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.records.acquisition import Anatomy
from tests.support.vendors import classic, dataset, rewritten, saved


def acquisition_of(tmp_path, **attributes):
    return read_series(saved(classic(3, **attributes), tmp_path)).acquisition


def test_the_figures_of_a_classic_series(tmp_path):
    found = acquisition_of(
        tmp_path,
        AcquisitionDate="20260304",
        AcquisitionTime="101112.5",
        TimezoneOffsetFromUTC="+0100",
        ScanOptions="FS",
        Laterality="L",
        InversionTime=0,
    )
    assert (found.repetition_time_ms, found.echo_time_ms, found.inversion_time_ms) == (
        4000,
        100,
        None,
    )
    assert (found.field_of_view_mm, found.centre_lps_mm) == ((32, 80), (29, -4.5, 34))
    assert (found.fat_suppressed, found.laterality) == (True, "L")
    zone = timezone(timedelta(hours=1))
    assert found.acquired_at == datetime(2026, 3, 4, 10, 11, 12, 500_000, zone)


def test_malformed_values_read_as_absent(tmp_path):
    (path,) = saved(classic(1, SeriesDate="", ContentDate=""), tmp_path)
    rewritten(
        path, EchoTime=b"inf", FlipAngle=b"***", RepetitionTime=b"4,5", AcquisitionDate=b"0" * 8
    )
    found = read_series([path]).acquisition
    assert (found.echo_time_ms, found.flip_angle_deg, found.acquired_at) == (None, None, None)
    assert found.repetition_time_ms == 4.5


@pytest.mark.parametrize(
    ("attributes", "anatomy"),
    [
        ({"BodyPartExamined": "HEAD"}, Anatomy.HEAD),
        ({"BodyPartExamined": "SCAPULA", "StudyDescription": "Brain"}, Anatomy.OTHER),
        ({"AnatomicRegionSequence": [dataset(CodeValue="12738006")]}, Anatomy.HEAD),
        ({"AnatomicRegionSequence": [dataset(CodeMeaning="Knee")]}, Anatomy.OTHER),
        ({"BodyPartExamined": "UNKNOWN", "StudyDescription": "MRT Schädel"}, Anatomy.HEAD),
        ({"SeriesDescription": "cor_femoral_head"}, Anatomy.OTHER),
        ({"SeriesDescription": "t2_cspine", "StudyDescription": "Brain"}, Anatomy.OTHER),
        ({}, Anatomy.UNNAMED),
    ],
)
def test_anatomy(tmp_path, attributes, anatomy):
    assert acquisition_of(tmp_path, **{"BodyPartExamined": ""} | attributes).anatomy is anatomy


@pytest.mark.parametrize(
    ("attributes", "given"),
    [
        ({"ContrastBolusAgent": "Gadobutrol"}, True),
        ({"ContrastBolusAgent": "NONE"}, False),
        ({"ContrastBolusAgent": "Gadobutrol", "SeriesDescription": "T1 pre"}, False),
        ({"SeriesDescription": "Ax T1+C"}, True),
        ({"SeriesDescription": "t1_post"}, True),
        ({"SeriesDescription": "T2 post fossa"}, False),
    ],
)
def test_contrast(tmp_path, attributes, given):
    assert acquisition_of(tmp_path, **attributes).contrast_given is given


@pytest.mark.parametrize(("second_echo", "dynamic"), [(100, True), (20, False)])
def test_time_points_are_dynamic_and_echoes_are_not(tmp_path, second_echo, dynamic):
    instances = classic(3) + classic(3, first_number=4, EchoTime=second_echo)
    assert read_series(saved(instances, tmp_path)).acquisition.dynamic is dynamic
