"""What the network saw in one volume."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from mriqc_daemon.detectors.artefact.cues import CUES, FULL_SLICE
from mriqc_daemon.imaging.volume import Image

CONTRAST = 0.4
"""How much of the typical slice's evidence is taken off each slice's own."""
THICK_STACK, SLICES_PER_WITNESS = 64, 6
"""Two witnesses suffice in up to 81 slices; 200 slices need 22."""
ABRUPT = 1.5
"""A step in the logit from one thin slice to the next, which anatomy seldom makes."""
QUIETEST = np.array([cue.stack_limit - 11 * cue.spread for cue in CUES], np.float32)
"""One fault silences the cues for others, which must not make the good slices stand out."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """Slices, rows and columns are in the order of the volume that was inspected."""

    evidence: Image
    """Logits shaped (slices, cues)."""
    tissue: Image
    """The share of each slice that is not background."""
    maps: Image
    """Where each cue shows, from 0 to 1, shaped (slices, cues, 32, 32)."""

    @property
    def prominence(self) -> Image:
        """The evidence by which a slice may be at fault alone; -inf where it could prove nothing.

        Where anatomy can mimic a cue, the slice must be well filled and stand out from the rest.
        """
        fullest = np.quantile(self.tissue, 0.75)
        typical = np.median(self.evidence[self.tissue >= FULL_SLICE * fullest], axis=0)
        contrast = self.evidence - CONTRAST * np.maximum(typical, QUIETEST)
        full = self.tissue[:, None] >= fullest * np.array([cue.fullness for cue in CUES])
        mimicked = [cue.mimicked for cue in CUES]
        return np.where(mimicked, np.where(full, contrast, -np.inf), self.evidence)

    @property
    def statistics(self) -> NDArray[np.float64]:
        """Each cue over the whole stack, then each cue in its worst slices. Larger is worse."""
        whole = np.average(self.evidence, axis=0, weights=self.tissue + 1e-6)
        worst = [
            _attested(values) if cue.mimicked else values.max()
            for cue, values in zip(CUES, self.prominence.T, strict=True)
        ]
        return np.concatenate([whole, worst], dtype=np.float64)


def _attested(values: Image) -> float:
    """The evidence that two slices bear out.

    Thin slices show one quirk of anatomy many times over, so among many it takes more of them,
    unless they stand out abruptly from a neighbour, as both ends of a spoilt run do.
    """
    values = values[np.isfinite(values)]
    distinct = _distinct(values)
    witnesses = max(2, (len(distinct) - THICK_STACK) // SLICES_PER_WITNESS)
    abrupt = _distinct(values[values > ndimage.minimum_filter(values, 3) + ABRUPT])
    return float(max([distinct[-witnesses:][0], *abrupt[:-1]]))


def _distinct(values: Image) -> Image:
    """In rising order. A copy of a slice, as padding and repairs make, is no further witness."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, append=np.inf) > 1e-3]
