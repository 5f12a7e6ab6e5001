"""A good series, reduced to what training needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.assessment.screening import blank_slices, is_blank, is_tiny
from mriqc_daemon.detectors.artefact import ArtefactDetector, why_unfit
from mriqc_daemon.imaging.preprocess import thumbnail
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.errors import UserError

INCOMPLETE = "The series is incomplete."


@dataclass(frozen=True, eq=False)
class Digest:
    """One volume's part of a reference."""

    thumbnail: Image
    statistics: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Reference:
    patient: str
    """Any text that is equal for one person's series. It is never saved in a baseline."""
    thumbnails: NDArray[np.float16]
    """One for each judged volume, such as each echo: (volumes, 8, 128, 128)."""
    statistics: NDArray[np.float64] | None
    """The artefact network's, at their worst over the volumes; None if the series is too coarse."""
    network: str
    """The version of the network that gave them."""

    @classmethod
    def of(cls, volumes: Sequence[Digest], patient: str, network: str) -> Self:
        thumbnails = np.array([each.thumbnail for each in volumes], np.float16)
        statistics = [each.statistics for each in volumes if each.statistics is not None]
        return cls(patient, thumbnails, np.max(statistics, axis=0) if statistics else None, network)


def reduce_scan(scan: Scan, patient: str, artefact: ArtefactDetector) -> Reference:
    """Raises UserError if the series is no use as an example of a good one."""
    if scan.exempt:
        raise UserError(scan.exempt)
    if scan.gaps:
        raise UserError(INCOMPLETE)
    loaded = (each.load() for each in scan.volumes)
    digests = [_digest(volume, artefact) for volume in loaded if not is_tiny(volume)]
    if not digests:
        raise UserError("The images are too small to learn from.")
    return Reference.of(digests, patient, artefact.version)


def _digest(volume: Volume, artefact: ArtefactDetector) -> Digest:
    if volume.unreadable:
        raise UserError(INCOMPLETE)
    small = thumbnail(volume)
    if is_blank(small) or blank_slices(volume):
        raise UserError("The series has blank images.")
    return Digest(small, None if why_unfit(volume) else artefact.inspect(volume).statistics)
