"""Turns the network's evidence into a score, and the score into findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.detectors.artefact.inspection import KINDS, Inspection
from mriqc_daemon.records.verdict import FindingKind

Numbers = NDArray[np.float64]


def threshold(false_alarm_rate: float) -> float:
    """The score that this share of good series nominally exceeds."""
    return NormalDist().inv_cdf(1 - false_alarm_rate)


@dataclass(frozen=True, eq=False)
class Judgement:
    kind_scores: Numbers
    by_slice: Numbers
    """Shaped (slices, kinds)."""

    @property
    def score(self) -> float:
        return float(self.kind_scores.max())

    @property
    def slice_scores(self) -> tuple[float, ...]:
        return tuple(self.by_slice.max(axis=1).tolist())

    def findings(self, threshold: float) -> tuple[tuple[FindingKind, tuple[int, ...]], ...]:
        """Each kind that scores above `threshold` with its slices, worst first."""
        return tuple(
            (KINDS[kind], tuple(np.flatnonzero(self.by_slice[:, kind] > threshold).tolist()))
            for kind in np.argsort(-self.kind_scores)
            if self.kind_scores[kind] > threshold
        )


@dataclass(frozen=True)
class Calibration:
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @classmethod
    def shipped(cls) -> "Calibration":
        return cls((-0.6, *[-0.5] * 6, *[0.5] * 7), (0.3, *[0.5] * 13))

    @classmethod
    def fit(cls, statistics: Sequence[Numbers]) -> "Calibration":
        shipped = cls.shipped()
        return cls(
            (float(np.median([s[0] for s in statistics])), *shipped.centres[1:]), shipped.scales
        )

    def score(self, statistics: Numbers) -> float:
        return float(((statistics - self.centres) / self.scales).max())

    def judge(self, inspection: Inspection) -> Judgement:
        scores = ((inspection.statistics - self.centres) / self.scales).reshape(2, -1).max(axis=0)
        behind = inspection.evidence - inspection.evidence.max(axis=0)
        return Judgement(scores, scores + behind / self.scales[: len(KINDS)])
