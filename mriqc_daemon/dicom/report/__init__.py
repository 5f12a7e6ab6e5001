"""The structured report. Building one is in `structured`, which is slow to import."""

from mriqc_daemon.dicom.report.source import report_header

__all__ = ["report_header"]
