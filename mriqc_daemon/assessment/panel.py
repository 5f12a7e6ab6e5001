"""Three detectors, one score for a volume.

The score is the artefact network's, unless TFC or ICOCC objects more strongly. Below their
thresholds those two have no say, so they cannot dilute a fault that only the network sees.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from mriqc_daemon.assessment.baseline import Baseline
from mriqc_daemon.assessment.reference import Digest, Reference
from mriqc_daemon.assessment.screening import blank_slices, is_blank, is_tiny
from mriqc_daemon.detectors.artefact import ArtefactDetector, Calibration, threshold, why_unfit
from mriqc_daemon.imaging.preprocess import spread_slices, thumbnail
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Detectors, DetectorScore, FindingKind

PAPER_SHARE = 0.05
"""The part of the false-alarm budget that each of TFC and ICOCC gets, beside the network."""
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
    digest: Digest | None = None
    """None if the volume is nothing to learn from."""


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
        """Expects the canonical view."""
        count, small = len(volume.voxels), thumbnail(volume)
        if is_blank(small):
            everything = (FindingKind.BLANK, tuple(range(count)))
            return Opinion(BLANK_SCORE, (BLANK_SCORE,) * count, (everything,))
        opinion = self._network(volume, small)
        tfc, icocc, oddness = self._papers(small[None], alone=opinion is None)
        if opinion is None:
            opinion = Opinion(oddness, (oddness,) * count, (), digest=Digest(small, None))
        if not math.isfinite(opinion.score):  # it would exceed no threshold, and so read as good
            raise UserError("The image could not be scored: its values are out of range.")
        opinion = replace(opinion, detectors=Detectors(tfc, icocc, opinion.detectors.artefact))
        if blank := blank_slices(volume):
            return _with_blank_slices(opinion, blank)
        if oddness > self.threshold:
            unusual = (FindingKind.UNUSUAL, tuple(np.unique(spread_slices(count)).tolist()))
            faults = opinion.faults or (unusual,)
            return replace(opinion, score=max(opinion.score, oddness), faults=faults)
        return opinion

    def score_reference(self, reference: Reference) -> float:
        """The score of the series that a reference was made from."""
        thumbnails = reference.thumbnails.astype(np.float32)
        if self.calibration is None or reference.statistics is None:
            return self._papers(thumbnails, alone=True)[2]
        score = self.calibration.score(reference.statistics)
        oddness = self._papers(thumbnails, alone=False)[2]
        return max(score, oddness) if oddness > self.threshold else score

    def _papers(
        self, thumbnails: Image, alone: bool
    ) -> tuple[DetectorScore | None, DetectorScore | None, float]:
        """TFC and ICOCC at their worst, and the stronger objection on the scale of the verdict."""
        if self.baseline is None:
            return None, None, -np.inf
        rate = self.false_alarm_rate * (0.5 if alone else PAPER_SHARE)
        profile = self.baseline.profile
        tfc = float(self.baseline.tfc.score(thumbnails).min())
        icocc = float(self.baseline.icocc.score(thumbnails).min())
        excess = max(profile.tfc.excess(tfc, rate), profile.icocc.excess(icocc, rate))
        return (
            DetectorScore(tfc, profile.tfc.threshold(rate), self.baseline_counts),
            DetectorScore(icocc, profile.icocc.threshold(rate), self.baseline_counts),
            excess * self.threshold if self.baseline_counts else -np.inf,
        )

    def _network(self, volume: Volume, small: Image) -> Opinion | None:
        if self.calibration is None or why_unfit(volume):
            return None
        inspection = self.artefact.inspect(volume)
        judgement = self.calibration.judge(inspection)
        return Opinion(
            judgement.score,
            judgement.slice_scores,
            judgement.findings(self.threshold),
            Detectors(artefact=DetectorScore(judgement.score, self.threshold, counted=True)),
            inspection.maps[:, judgement.cues_to_show(self.threshold)].max(axis=1),
            Digest(small, inspection.statistics),
        )


def _with_blank_slices(opinion: Opinion, blank: tuple[int, ...]) -> Opinion:
    score = max(opinion.score, BLANK_SCORE)
    return replace(
        opinion,
        score=score,
        slice_scores=tuple(score if i in blank else s for i, s in enumerate(opinion.slice_scores)),
        faults=((FindingKind.BLANK, blank), *opinion.faults),
        digest=None,
    )
