"""A good series, reduced to what training needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.assessment.screening import is_blank, is_tiny
from mriqc_daemon.detectors.artefact import ArtefactDetector, why_unfit
from mriqc_daemon.imaging.preprocess import canonical, thumbnail
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.records.errors import UserError


@dataclass(frozen=True, eq=False)
class Reference:
    patient: str
    """Any text that is equal for one person's series. It is never saved in a baseline."""
    thumbnails: NDArray[np.float16]
    """One for each judged volume, such as each echo: (volumes, 8, 128, 128)."""
    statistics: NDArray[np.floating] | None
    """The artefact network's, at their worst over the volumes; None if the series is too coarse."""
    network: str
    """The version of the network that gave them."""


def reduce_scan(scan: Scan, patient: str, artefact: ArtefactDetector) -> Reference:
    """Raises UserError if the series is no use as an example of a good one."""
    if scan.exempt:
        raise UserError(scan.exempt)
    if scan.gaps:
        raise UserError("The series is incomplete.")
    thumbnails, statistics = [], []
    for each in scan.volumes:
        volume = canonical(each.load())
        if is_tiny(volume):
            continue
        thumbnails.append(thumbnail(volume))
        if is_blank(thumbnails[-1]):
            raise UserError("The series has a blank volume.")
        if not why_unfit(volume):
            statistics.append(artefact.inspect(volume).statistics)
    if not thumbnails:
        raise UserError("The images are too small to learn from.")
    worst = np.max(statistics, axis=0) if statistics else None
    return Reference(patient, np.array(thumbnails, np.float16), worst, artefact.version)
