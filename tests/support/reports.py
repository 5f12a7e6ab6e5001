"""Verdicts to report, and two independent readers of the reports."""

import subprocess
from datetime import UTC, datetime

from pydicom import dcmread

from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.dicom.report.structured import build_report
from mriqc_daemon.records.report import ReportIdentity
from mriqc_daemon.records.verdict import (
    Detectors,
    DetectorScore,
    Finding,
    FindingKind,
    Measurements,
    ScoredVolume,
    Status,
    Verdict,
)
from tests.support.tools import tool

# What it says of legal character sets that it cannot check.
DSRDUMP_LIMITS = ("The VR checker does not support", "ISO 2022 IR")
DETECTORS = Detectors(
    DetectorScore(231, 212.5, False), DetectorScore(-1 / 3, -40, True), DetectorScore(5, 3, True)
)


def flagged(scan, kinds=(FindingKind.MOTION,)):
    """Every volume scored, and the first two slices of the first at fault."""
    measured = Measurements(snr=42.0, sharpness=float("nan"))
    volumes = tuple(
        ScoredVolume(v.stack, v.index, 5.0, DETECTORS, measured, (5.0,) * len(v.images), v.images)
        for v in scan.volumes
    )
    findings = tuple(Finding(kind, 0, 0, (0, 1), volumes[0].images[:2]) for kind in kinds)
    return Verdict(Status.FLAGGED, None, scan.stacks, findings, volumes, 3.0, "brain v2", "1.2+abc")


def written_report(source, verdict, folder, comprehensive=False, **identity):
    """The report as a PACS would read it; its `filename` is where it lies."""
    created = datetime(2026, 3, 4, 12, tzinfo=UTC)
    identity = ReportIdentity("2.25.11", "2.25.10", 1, created, **identity)
    path = folder / "report.dcm"
    build_report(report_header(source), verdict, identity, comprehensive).save_as(path)
    return dcmread(path)


def complaints(report):
    """The errors of dciodvfy, and the errors and warnings of dsrdump."""
    verified, dumped = (
        subprocess.run([tool(name), report.filename], capture_output=True, encoding="latin-1")
        for name in ("dciodvfy", "dsrdump")
    )
    assert "SR" in verified.stderr
    assert dumped.returncode == 0, dumped.stderr
    lines = (verified.stderr + dumped.stderr).splitlines()
    faults = [line for line in lines if line.startswith(("Error", "E:", "W:"))]
    return [line for line in faults if not any(limit in line for limit in DSRDUMP_LIMITS)]


def items(node, code_value):
    """The content items of that name, in document order."""
    found = []
    for item in node.get("ContentSequence", []):
        found += [item] * (item.ConceptNameCodeSequence[0].CodeValue == code_value)
        found += items(item, code_value)
    return found
