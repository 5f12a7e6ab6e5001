"""MRI quality control as a DICOM node."""

from pathlib import Path

__version__ = "0.1.0"

DEFAULT_DATA_DIR = Path("~/.local/share/mriqc-daemon")
