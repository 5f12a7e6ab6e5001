import logging
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from pydicom import dcmread
from pydicom.data import get_charset_files

from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.records.verdict import ImageReference, Status, Verdict
from tests.support.reports import complaints, written_report
from tests.support.vendors import classic, rewritten, saved

PASSED = Verdict(Status.PASSED)
IMAGES = (ImageReference("1.2.3", "1.2.840.10008.5.1.4.1.1.4", None, 1),)


def report_of(tmp_path, **raw_values):
    (path,) = saved(classic(1, StudyDescription="Head"), tmp_path)
    return written_report(rewritten(path, **raw_values), PASSED, tmp_path, images=IMAGES)


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
@pytest.mark.parametrize(
    "name", ["Arab", "Fren", "Greek", "H31", "H32", "Hbrw", "I2", "JapMulti", "Russ", "X1", "X2"]
)
def test_a_name_keeps_its_bytes_in_every_character_set(name, tmp_path):
    path = Path(*get_charset_files(f"chr{name}.dcm"))
    source, report = dcmread(path), written_report(path, PASSED, tmp_path, images=IMAGES)
    assert report.get_item("PatientName").value == source.get_item("PatientName").value
    assert str(report.PatientName) == str(source.PatientName)
    assert complaints(report) == []


@pytest.mark.parametrize(
    ("declared", "encoding", "name"),
    [
        (b"ISO IR 192", "utf-8", "山田^太郎"),
        (b"iso-ir 144", "iso8859-5", "Иванов^Пётр"),
        (b"ISO 2022 IR 87", "iso2022_jp", "山田^太郎"),
        (b"ISO_IR 192", "latin-1", "Müller^Zoë"),
        (b"nonsense", "utf-8", "Müller^Zoë"),
        (None, "latin-1", "Müller^Zoë"),
        (None, "utf-8", "Nguyễn^Thị"),
        (None, "iso2022_jp", "山田^太郎"),
    ],
)
def test_a_misspelt_or_undeclared_character_set_is_put_right(declared, encoding, name, tmp_path):
    patient_id = name[:2] + "-1"
    report = report_of(
        tmp_path,
        SpecificCharacterSet=declared,
        PatientName=name.encode(encoding),
        PatientID=patient_id.encode(encoding),
    )
    assert (str(report.PatientName), report.PatientID) == (name, patient_id)
    assert complaints(report) == []


@pytest.mark.parametrize("value", [None, b"***", b"0", b"99999999", b"a\\b\x07", b"X" * 300])
def test_the_report_is_valid_when_the_source_is_not(value, tmp_path):
    keywords = (
        "PatientBirthDate PatientSex StudyDate StudyTime StudyID AccessionNumber StudyDescription "
        "ReferringPhysicianName StudyInstanceUID SeriesInstanceUID SeriesNumber"
    )
    report = report_of(tmp_path, **dict.fromkeys(keywords.split(), value))
    assert report.PatientID == "SIM0001"
    assert complaints(report) == []


def test_old_forms_of_date_and_time_are_converted(tmp_path):
    report = report_of(tmp_path, StudyDate=b"1999.12.31", StudyTime=b"23:59:01", PatientSex=b"f")
    assert (report.StudyDate, report.StudyTime, report.PatientSex) == ("19991231", "235901", "F")


def test_an_overlong_identity_is_kept_whole_and_never_logged(tmp_path, caplog):
    secret = b"SECRET" * 20
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.DEBUG):
        report = report_of(tmp_path, PatientName=secret, PatientID=secret)
    assert report.get_item("PatientName").value == report.get_item("PatientID").value == secret
    assert "SECRET" not in caplog.text


def test_a_file_without_its_pixels_gives_the_same_header(tmp_path):
    (path,) = saved(classic(1, StudyDescription="Head"), tmp_path)
    whole = report_header(path)
    path.write_bytes(path.read_bytes()[: -32 * 40 * 2 - 7])
    assert report_header(path) == whole


def test_the_header_needs_no_highdicom():
    code = "import sys, mriqc_daemon.dicom.report; sys.exit('highdicom' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
