"""What the network saw in one volume."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.imaging.volume import Image

KINDS = tuple(FAULTS)
MAP_SIDE = 32


@dataclass(frozen=True, eq=False)
class Inspection:
    """Slices, rows and columns are in the order of the volume that was inspected."""

    evidence: Image
    """Logits shaped (slices, kinds)."""
    tissue: Image
    """The share of each slice that is not background."""
    maps: Image
    """Where each fault shows, from 0 to 1, shaped (slices, kinds, 32, 32)."""

    @property
    def statistics(self) -> NDArray[np.float64]:
        """For each kind the evidence over the whole stack, then for each its worst two slices."""
        whole = np.average(self.evidence, axis=0, weights=self.tissue + 1e-6)
        worst = np.sort(self.evidence[self.tissue >= 0.4 * self.tissue.max()], axis=0)[-2:]
        return np.concatenate([whole, worst.mean(axis=0)], dtype=np.float64)
