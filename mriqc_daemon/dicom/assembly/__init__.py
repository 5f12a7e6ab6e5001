"""Turns the DICOM files of one series, from any vendor, into a scan.

`elements` and `header` read attributes, `frames` and `tiles` make slices of a file, `stacks` sorts
them by geometry, `gaps` and `triage` decide what to say of them, and `voxels` decodes them.
"""

from mriqc_daemon.dicom.assembly.series import read_series

__all__ = ["read_series"]
