"""Three detectors, one score for a volume.

The score is the artefact network's, unless TFC or ICOCC objects more strongly. Below their
thresholds those two have no say, so they cannot dilute a fault that only the network sees.
"""

from dataclasses import dataclass, field

import numpy as np

from mriqc_daemon.assessment.baseline import Baseline
from mriqc_daemon.assessment.screening import blank_slices, is_blank, is_tiny
from mriqc_daemon.detectors.artefact import ArtefactDetector, Calibration, threshold, why_unfit
from mriqc_daemon.imaging.preprocess import spread_slices, thumbnail
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.verdict import Detectors, DetectorScore, FindingKind

PAPER_SHARE = 0.05
"""The part of the false-alarm budget that each of TFC and ICOCC gets, where they count."""
BLANK_SCORE = 100.0
TOO_SMALL = "The images are too small to judge."

Fault = tuple[FindingKind, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Opinion:
    score: float
    slice_scores: tuple[float, ...]
    faults: tuple[Fault, ...]
    """Worst first, each with its slices."""
    detectors: Detectors = field(default_factory=Detectors)
    fault_map: Image | None = None


@dataclass(frozen=True)
class Panel:
    """The detectors that judge one series."""

    artefact: ArtefactDetector
    calibration: Calibration | None
    """None leaves the artefact network out."""
    baseline: Baseline | None
    baseline_counts: bool
    false_alarm_rate: float

    @property
    def threshold(self) -> float:
        share = 1 - 2 * PAPER_SHARE if self.baseline_counts else 1
        return threshold(self.false_alarm_rate * share)

    def why_not(self, volume: Volume) -> str | None:
        """Why nothing here can judge a volume, if that is so."""
        if is_tiny(volume):
            return TOO_SMALL
        reason = None if self.baseline_counts else why_unfit(volume)
        return None if reason and is_blank(thumbnail(volume)) else reason

    def judge(self, volume: Volume) -> Opinion:
        count, small = len(volume.voxels), thumbnail(volume)
        if is_blank(small):
            everything = (FindingKind.BLANK, tuple(range(count)))
            return Opinion(BLANK_SCORE, (BLANK_SCORE,) * count, (everything,))
        tfc, icocc, oddness = self._papers(small)
        network = self._network(volume) or Opinion(oddness, (oddness,) * count, ())
        score, faults, slice_scores = network.score, network.faults, np.array(network.slice_scores)
        if oddness > self.threshold:
            score = max(score, oddness)
            faults = faults or (
                (FindingKind.UNUSUAL, tuple(np.unique(spread_slices(count)).tolist())),
            )
        if blank := blank_slices(volume):
            score = slice_scores[list(blank)] = max(score, BLANK_SCORE)
            faults = (
                (FindingKind.BLANK, blank),
                *(f for f in faults if f[0] != FindingKind.UNUSUAL),
            )
        detectors = Detectors(tfc, icocc, network.detectors.artefact)
        return Opinion(score, tuple(slice_scores.tolist()), faults, detectors, network.fault_map)

    def _papers(self, small: Image) -> tuple[DetectorScore | None, DetectorScore | None, float]:
        """TFC, ICOCC, and the stronger objection of the two on the scale of the verdict."""
        if self.baseline is None:
            return None, None, -np.inf
        rate, profile = self.false_alarm_rate * PAPER_SHARE, self.baseline.profile
        tfc, icocc = self.baseline.tfc.score(small[None]), self.baseline.icocc.score(small[None])
        excess = max(profile.tfc.excess(tfc[0], rate), profile.icocc.excess(icocc[0], rate))
        return (
            DetectorScore(float(tfc[0]), profile.tfc.threshold(rate), self.baseline_counts),
            DetectorScore(float(icocc[0]), profile.icocc.threshold(rate), self.baseline_counts),
            excess * self.threshold if self.baseline_counts else -np.inf,
        )

    def _network(self, volume: Volume) -> Opinion | None:
        if self.calibration is None or why_unfit(volume):
            return None
        inspection = self.artefact.inspect(volume)
        judgement = self.calibration.judge(inspection)
        return Opinion(
            judgement.score,
            judgement.slice_scores,
            judgement.findings(self.threshold),
            Detectors(artefact=DetectorScore(judgement.score, self.threshold, counted=True)),
            inspection.maps.max(axis=1),
        )
