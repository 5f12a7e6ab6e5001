"""Thresholds for TFC and ICOCC, from good series that the networks were not trained on.

A few dozen scores cannot show a 2% tail, so a robust centre and spread are fitted instead, on a
scale where good series are roughly normal, and the tail is widened by a fixed factor.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

TAIL_FACTOR = 1.5


@dataclass(frozen=True)
class Scale:
    """Turns a paper's score, which falls from `best`, into an oddness that rises."""

    best: float
    offset: float
    """Shortfalls well below this are all alike."""
    least_spread: float
    """Good series score much alike, but for the odd large or off-centre patient whom a small
    sample misses. This keeps the threshold beyond such patients."""

    def oddness(self, scores: ArrayLike) -> NDArray[np.float64]:
        return np.log(self.best + self.offset - np.asarray(scores, np.float64))

    def score(self, oddness: float) -> float:
        return self.best + self.offset - float(np.exp(oddness))


TFC_SCALE = Scale(best=256.0, offset=32.0, least_spread=0.29)
ICOCC_SCALE = Scale(best=0.0, offset=8.0, least_spread=0.55)


@dataclass(frozen=True)
class Norm:
    """Where one detector's scores lie for good series."""

    scale: Scale
    centre: float
    spread: float

    @classmethod
    def fit(cls, scale: Scale, scores: ArrayLike) -> Self:
        oddness = scale.oddness(scores)
        centre = np.median(oddness)
        spread = np.median(np.abs(oddness - centre)) / NormalDist().inv_cdf(0.75)
        return cls(scale, float(centre), max(float(spread), scale.least_spread))

    def excess(self, score: float, false_alarm_rate: float) -> float:
        """Zero for a typical good series and 1 at the threshold."""
        return (float(self.scale.oddness(score)) - self.centre) / self._margin(false_alarm_rate)

    def threshold(self, false_alarm_rate: float) -> float:
        return self.scale.score(self.centre + self._margin(false_alarm_rate))

    def _margin(self, false_alarm_rate: float) -> float:
        return TAIL_FACTOR * self.spread * NormalDist().inv_cdf(1 - false_alarm_rate)
