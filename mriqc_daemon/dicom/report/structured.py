"""The SR document around the content tree (PS3.3 A.35.2).

highdicom makes the content items but not the document: its constructor rejects legal character
sets, and warns with the patient's name.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset, validate_file_meta

from mriqc_daemon import __version__
from mriqc_daemon.dicom.classes import report_class
from mriqc_daemon.dicom.report.codes import PRIVATE_SCHEME
from mriqc_daemon.dicom.report.content import PRODUCT, ContentTree, frames_by_instance
from mriqc_daemon.dicom.report.outcome import outcome_of, series_description
from mriqc_daemon.dicom.report.source import read_header
from mriqc_daemon.records.report import ReportIdentity
from mriqc_daemon.records.verdict import Verdict

_SERIES_NUMBER_OFFSET = 900_000
"""Added to the source's number, so that reports are listed after the images and in their order."""


def build_report(
    header: bytes, verdict: Verdict, identity: ReportIdentity, comprehensive: bool = False
) -> Dataset:
    """An Enhanced SR, or a Comprehensive one, in the study of `report_header`'s result."""
    report = read_header(header)
    source_uid = report.get("SeriesInstanceUID")
    source_number = int(report.SeriesNumber) if "SeriesNumber" in report else None
    outcome = outcome_of(verdict, identity.review)

    report.SOPClassUID = report_class(comprehensive=comprehensive)
    report.SeriesNumber = _SERIES_NUMBER_OFFSET + (source_number or 0) % 100_000
    report.SeriesDescription = series_description(outcome, source_number)
    _identify(report, identity)
    report.update(ContentTree(verdict, outcome, identity, source_uid is not None).root())

    cited = [volume.images for volume in verdict.volumes] + [f.images for f in verdict.findings]
    if source_uid and (images := frames_by_instance(chain(identity.images, *cited))):
        report.CurrentRequestedProcedureEvidenceSequence = _references(report, {source_uid: images})
    if identity.predecessor_uids:
        earlier = defaultdict(list)
        for instance_uid, series_uid in zip(
            identity.predecessor_uids, identity.predecessor_series_uids, strict=True
        ):
            earlier[series_uid].append((report.SOPClassUID, instance_uid))
        report.PredecessorDocumentsSequence = _references(report, earlier)
    return report


def _identify(report: Dataset, identity: ReportIdentity) -> None:
    report.Modality = "SR"
    report.SeriesInstanceUID = identity.series_instance_uid
    report.SOPInstanceUID = identity.sop_instance_uid
    report.InstanceNumber = identity.instance_number
    # In local time, as scanners give it: an offset here would apply to the study's time too.
    date, time = identity.created.astimezone().strftime("%Y%m%d %H%M%S").split()
    report.ContentDate = report.InstanceCreationDate = date
    report.ContentTime = report.InstanceCreationTime = time
    report.Manufacturer = report.ManufacturerModelName = PRODUCT
    report.SoftwareVersions = __version__
    report.CompletionFlag = "COMPLETE"
    report.VerificationFlag = "UNVERIFIED"  # a radiographer's review is no attestation
    report.ReferencedPerformedProcedureStepSequence = []
    report.PerformedProcedureCodeSequence = []

    scheme = Dataset()
    scheme.CodingSchemeDesignator = PRIVATE_SCHEME
    scheme.CodingSchemeName = f"{PRODUCT} private codes"
    report.CodingSchemeIdentificationSequence = [scheme]

    report.preamble = bytes(128)
    report.file_meta = FileMetaDataset()
    report.file_meta.FileMetaInformationGroupLength = 0  # set when written
    report.file_meta.MediaStorageSOPClassUID = report.SOPClassUID
    report.file_meta.MediaStorageSOPInstanceUID = report.SOPInstanceUID
    report.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    validate_file_meta(report.file_meta)  # adds the implementation's own attributes


def _references(
    report: Dataset, instances_by_series: Mapping[str, Iterable[tuple[str, str]]]
) -> list[Dataset]:
    """To instances, each a SOP class and instance UID, in the report's study (PS3.3 C.17.2.1)."""
    study = Dataset()
    study.add(report["StudyInstanceUID"])
    study.ReferencedSeriesSequence = []
    for series_uid, instances in instances_by_series.items():
        series = Dataset()
        series.SeriesInstanceUID = series_uid
        series.ReferencedSOPSequence = [_reference(*instance) for instance in instances]
        study.ReferencedSeriesSequence.append(series)
    return [study]


def _reference(sop_class_uid: str, sop_instance_uid: str) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = sop_class_uid
    reference.ReferencedSOPInstanceUID = sop_instance_uid
    return reference
