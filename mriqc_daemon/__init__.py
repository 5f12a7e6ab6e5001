"""MRI quality control as a DICOM node."""

from pathlib import Path

__version__ = "0.1.0"

SHIPPED_MODELS = Path(__file__).parent / "models"
DEFAULT_DATA_DIR = Path("~/.local/share/mriqc-daemon")
