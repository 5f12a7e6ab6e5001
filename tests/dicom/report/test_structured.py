from dataclasses import replace

import pytest
from pydicom import dcmread, uid
from pydicom.sr.codedict import codes as standard

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.dicom.assembly.frames import read_frames
from mriqc_daemon.dicom.report import codes
from mriqc_daemon.records.report import Review
from mriqc_daemon.records.verdict import Finding, FindingKind, ImageReference, Status, Verdict
from tests.support.reports import complaints, flagged, items, written_report
from tests.support.vendors import classic, enhanced, mr_series_in, saved


@pytest.fixture
def paths(tmp_path):
    return saved(classic(SeriesNumber=7), tmp_path)


def number(report, code_value):
    (item,) = items(report, code_value)
    return item.MeasuredValueSequence[0].NumericValue


def answers(report, code_value):
    return [item.ConceptCodeSequence[0].CodeValue for item in items(report, code_value)]


def evidence(report):
    series = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence[0]
    return [item.ReferencedSOPInstanceUID for item in series.ReferencedSOPSequence]


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
def test_the_report_of_every_real_series_is_valid_and_names_its_patient(corpus, tmp_path):
    series = mr_series_in(corpus)
    assert len(series) >= 30
    for series_uid, paths in series.items():
        scan = read_series(paths)
        verdict = Verdict(Status.NOT_CHECKED, scan.exempt) if scan.exempt else flagged(scan)
        images = (read_frames(paths[0])[0].reference(0),)
        report = written_report(paths[0], verdict, tmp_path, images=images)
        assert complaints(report) == [], series_uid
        source = dcmread(paths[0], stop_before_pixels=True)
        for keyword in ("PatientName", "PatientID", "StudyInstanceUID"):
            assert report.get(keyword) == source.get(keyword, ""), (series_uid, keyword)
        assert images[0].sop_instance_uid in evidence(report)


def test_a_flag_is_reported_with_its_figures_and_images(paths, tmp_path):
    scan = read_series(paths)
    report = written_report(paths[0], flagged(scan), tmp_path, notes=("Matrix 256×192, née 30°",))

    assert (report.SOPClassUID, report.VerificationFlag) == (uid.EnhancedSRStorage, "UNVERIFIED")
    assert report.SeriesDescription == "Auto QC series 7 FLAGGED: motion"
    assert answers(report, "121005") == ["121007"]
    assert answers(report, "111050") == ["111236"]
    assert (number(report, "TFC_SCORE"), number(report, "TFC_THRESHOLD")) == (231, 212.5)
    assert number(report, "ICOCC_SCORE") == pytest.approx(-1 / 3, abs=1e-6)
    assert answers(report, "TFC_COUNTED") == [codes.NO.value]
    assert answers(report, "NET_COUNTED") == [codes.YES.value]
    assert (number(report, "111787"), number(report, "111029")) == (42, 12)
    assert items(report, "SHARPNESS") == []
    assert items(report, "111003")[0].TextValue == "1.2+abc"
    assert items(report, "BASELINE")[0].TextValue == "brain v2"
    assert items(report, "121106")[0].TextValue == "Matrix 256x192, nee 30 deg"

    (finding,) = items(report, "111052")
    cited = [i.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for i in items(finding, "121112")]
    assert cited == [image.sop_instance_uid for image in scan.volumes[0].images[:2]]
    assert items(finding, "IMAGES")[0].TextValue == "1-2"
    assert sorted(evidence(report)) == sorted(path.name for path in paths)


def test_frames_of_an_enhanced_image_are_cited_by_number(tmp_path):
    paths = saved([enhanced(classic())], tmp_path)
    report = written_report(paths[0], flagged(read_series(paths)), tmp_path)
    (image,) = items(items(report, "111052")[0], "121112")
    assert image.ReferencedSOPSequence[0].ReferencedFrameNumber == [1, 2]
    assert complaints(report) == []


@pytest.mark.parametrize("comprehensive", [False, True])
def test_every_kind_of_finding_has_a_code(paths, tmp_path, comprehensive):
    verdict = flagged(read_series(paths), FindingKind)
    report = written_report(paths[0], verdict, tmp_path, comprehensive)
    assert report.SOPClassUID.endswith(".88.33") == comprehensive
    assert answers(report, "KIND") == [kind.name for kind in FindingKind]
    assert report.SeriesDescription.endswith("motion, ghosting, noise, spike ...")
    assert complaints(report) == []


def test_standard_codes_mean_what_we_say():
    ours = [*vars(codes).values(), *codes.FINDINGS.values()]
    for scheme in ("DCM", "RADLEX"):
        concepts = getattr(standard, scheme).concepts.values()
        meanings = {code.value: code.meaning.lower() for code in concepts}
        for code in ours:
            if getattr(code, "scheme_designator", None) == scheme:
                assert code.meaning.lower() == meanings[code.value].replace("—", "-")


@pytest.mark.parametrize(
    ("status", "review", "code", "words"),
    [
        (Status.PASSED, None, "111237", "PASSED: no fault found"),
        (Status.PASSED, Review.AGREED, "111236", "FLAGGED: fault seen on review"),
        (Status.NOT_CHECKED, None, "114007", "NOT CHECKED: quality unknown"),
        (Status.FAILED, None, "114006", "CHECK FAILED: quality unknown"),
    ],
)
def test_a_later_report_supersedes_with_any_outcome(paths, tmp_path, status, review, code, words):
    images = tuple(read_frames(path)[0].reference(0) for path in paths)
    report = written_report(
        paths[0],
        Verdict(status),
        tmp_path,
        predecessor_uids=("2.25.9",),
        predecessor_series_uids=("2.25.8",),
        images=images,
        review=review,
    )
    (earlier,) = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert earlier.SeriesInstanceUID == "2.25.8"
    assert earlier.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == "2.25.9"
    assert answers(report, "111050") == [code]
    assert report.SeriesDescription.endswith(words)
    assert len(evidence(report)) == len(paths)
    assert complaints(report) == []


def test_predecessors_may_lie_in_series_of_their_own(paths, tmp_path):
    earlier = {"predecessor_uids": ("1.1", "1.2"), "predecessor_series_uids": ("2.1", "2.2")}
    report = written_report(paths[0], flagged(read_series(paths)), tmp_path, **earlier)
    assert [
        (series.SeriesInstanceUID, series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID)
        for series in report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    ] == [("2.1", "1.1"), ("2.2", "1.2")]
    assert complaints(report) == []


def test_a_flag_that_a_person_overruled_reads_as_usable(paths, tmp_path):
    verdict = flagged(read_series(paths))
    report = written_report(paths[0], verdict, tmp_path, review=Review.NOTHING_WRONG)
    assert (answers(report, "111050"), answers(report, "111052")) == (["111237"], [])
    assert report.VerificationFlag == "UNVERIFIED"


def test_only_a_wholly_blank_series_is_unusable(paths, tmp_path):
    partly = flagged(read_series(paths), [FindingKind.BLANK])
    wholly = replace(partly, findings=(Finding(FindingKind.BLANK, 0, 0, tuple(range(8))),))
    assert answers(written_report(paths[0], partly, tmp_path), "111050") == ["111236"]
    assert answers(written_report(paths[0], wholly, tmp_path), "111050") == ["111235"]


def test_an_image_with_a_malformed_uid_is_not_cited(paths, tmp_path):
    images = tuple(ImageReference(each, uid.MRImageStorage, None, 1) for each in ("../x", "1.2.3"))
    report = written_report(paths[0], Verdict(Status.FAILED), tmp_path, images=images)
    assert evidence(report) == ["1.2.3"]
    assert complaints(report) == []
