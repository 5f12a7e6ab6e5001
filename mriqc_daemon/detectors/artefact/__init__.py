"""The artefact network: learnt from good images and simulated faults, it names fault and slice."""

from mriqc_daemon.detectors.artefact.calibration import Calibration, Judgement, threshold
from mriqc_daemon.detectors.artefact.detector import SHIPPED_WEIGHTS, ArtefactDetector, why_unfit
from mriqc_daemon.detectors.artefact.inspection import Inspection

__all__ = [
    "SHIPPED_WEIGHTS",
    "ArtefactDetector",
    "Calibration",
    "Inspection",
    "Judgement",
    "threshold",
    "why_unfit",
]
