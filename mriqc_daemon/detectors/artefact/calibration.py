"""Turns the network's evidence into a score, and the score into findings.

Every statistic is measured from its own limit, and the worst one is the score, so that seven quiet
cues never dilute the eighth. Slight motion, the first statistic, is the one fault that shades into
good images: it gets nearly all of the false-alarm budget, and its spread is the score's unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.detectors.artefact.cues import CUES
from mriqc_daemon.detectors.artefact.inspection import Inspection
from mriqc_daemon.records.verdict import FindingKind

Numbers = NDArray[np.float64]
Fault = tuple[FindingKind, tuple[int, ...]]


def threshold(false_alarm_rate: float) -> float:
    """The score that this share of good series nominally exceeds."""
    return NormalDist().inv_cdf(1 - false_alarm_rate)


SCORE_AT_LIMIT = threshold(0.02)

SHIPPED_LIMITS = np.array([[cue.stack_limit, cue.slice_limit] for cue in CUES]).T.ravel()
USUAL_SPREADS = np.tile([cue.spread for cue in CUES], 2)
SLIGHT_MOTION = np.arange(len(SHIPPED_LIMITS)) == 0

MARGINS = np.where(SLIGHT_MOTION, 2.2, 4.0)
"""In spreads, from a protocol's median to its limit."""
WIDEST_SPREADS = USUAL_SPREADS * np.where(SLIGHT_MOTION, 4.0, 1.3)
"""A mixed protocol may hide slight motion, but must not blind the cues for plain faults."""
LOWEST_LIMITS = SHIPPED_LIMITS - np.pad([cue.leeway for cue in CUES], (0, len(CUES)))
"""A few dozen series say too little about rare odd slices to lower a slice limit."""


@dataclass(frozen=True, eq=False)
class Judgement:
    by_cue: Numbers
    by_slice: Numbers
    """Shaped (slices, cues)."""

    @property
    def score(self) -> float:
        return float(self.by_cue.max())

    @property
    def slice_scores(self) -> tuple[float, ...]:
        return tuple(self.by_slice.max(axis=1).tolist())

    def cues_to_show(self, threshold: float) -> NDArray[np.bool_]:
        """Those above `threshold`, or failing that the worst."""
        shown = self.by_cue > threshold
        shown[self.by_cue.argmax()] = True
        return shown

    def findings(self, threshold: float) -> tuple[Fault, ...]:
        """Each kind that scores above `threshold`, with its slices, worst first."""
        found: dict[FindingKind, set[int]] = {}
        for cue in np.argsort(-self.by_cue):
            if self.by_cue[cue] > threshold:
                slices = np.flatnonzero(self.by_slice[:, cue] > threshold).tolist()
                found.setdefault(CUES[cue].kind, set()).update(slices)
        return tuple((kind, tuple(sorted(slices))) for kind, slices in found.items())


@dataclass(frozen=True)
class Calibration:
    limits: tuple[float, ...]
    """One for each of `Inspection.statistics`."""
    unit: float

    @classmethod
    def shipped(cls) -> "Calibration":
        return cls(tuple(SHIPPED_LIMITS.tolist()), CUES[0].spread)

    @classmethod
    def fit(cls, statistics: Sequence[Numbers]) -> "Calibration":
        """From one protocol's series, of which a few may be bad."""
        centre = np.median(statistics, axis=0)
        seen = np.median(np.abs(statistics - centre), axis=0) / NormalDist().inv_cdf(0.75)
        spreads = np.clip((seen + USUAL_SPREADS) / 2, 0.9 * USUAL_SPREADS, WIDEST_SPREADS)
        limits = np.maximum(centre + MARGINS * spreads, LOWEST_LIMITS)
        return cls(tuple(limits.tolist()), float(spreads[0]))

    def score(self, statistics: Numbers) -> float:
        return float(self._scores(statistics).max())

    def judge(self, inspection: Inspection) -> Judgement:
        """A slice is held to the stack's limit where the stack as a whole is at fault."""
        stack, worst = np.split(self._scores(inspection.statistics), 2)
        by_cue = np.maximum(stack, worst)
        slices = np.hstack([inspection.evidence, inspection.prominence])
        with_stack, alone = np.split(self._scores(slices), 2, axis=1)
        by_slice = np.maximum(np.minimum(with_stack, stack), np.minimum(alone, worst))
        return Judgement(by_cue, by_slice)

    def _scores(self, statistics: NDArray[np.floating]) -> Numbers:
        excess: Numbers = statistics - np.array(self.limits)
        return SCORE_AT_LIMIT + excess / self.unit
