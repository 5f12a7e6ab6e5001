"""The one function from a scan to its verdict."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mriqc_daemon import __version__
from mriqc_daemon.assessment.baseline import Baseline, read_baseline
from mriqc_daemon.assessment.panel import Opinion, Panel
from mriqc_daemon.assessment.reference import Reference, reduce_scan
from mriqc_daemon.detectors.artefact import ArtefactDetector, Calibration
from mriqc_daemon.detectors.runtime import MODELS, choose_device
from mriqc_daemon.imaging.measurements import measure
from mriqc_daemon.imaging.preprocess import canonical, reorientation
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.acquisition import Anatomy
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Finding, ScoredVolume, Status, Verdict

SHIPPED_BASELINE = MODELS / "brain"
NO_IMAGES = "The series holds no magnitude images."


@dataclass(frozen=True, eq=False)
class Assessment:
    verdict: Verdict
    worst: Volume | None = None
    """The volume behind the score, as it was loaded."""
    fault_map: Image | None = None
    """Where its faults are: coarse (slices, rows, cols) from 0 to 1, laid out like `worst`."""


class Assessor:
    """Keeps the shipped models resident."""

    def __init__(self, device: str = "auto", false_alarm_rate: float = 0.02) -> None:
        if not 0 < false_alarm_rate < 0.5:
            raise UserError("The false-alarm rate must lie between 0 and 0.5.")
        self.device = choose_device(device)
        self.false_alarm_rate = false_alarm_rate
        self._artefact = ArtefactDetector.load(device=self.device)
        self._brain = read_baseline(SHIPPED_BASELINE, self.device)
        self.model_version = f"{__version__}+{self._artefact.version}"

    def load_baseline(self, folder: Path) -> Baseline:
        baseline = read_baseline(Path(folder), self.device)
        self._require_same_network(baseline)
        return baseline

    def reference(self, scan: Scan, patient: str) -> Reference:
        """What `build_baseline` needs of a good series."""
        return reduce_scan(scan, patient, self._artefact)

    def assess(self, scan: Scan, baseline: Baseline | None = None) -> Assessment:
        """Raises UserError if a volume cannot be loaded."""
        if scan.exempt:
            return Assessment(Verdict(Status.NOT_CHECKED, scan.exempt, scan.stacks))
        if scan.needs_baseline and baseline is None:
            return _unjudged(scan, scan.needs_baseline)
        panel = self._panel(scan, baseline)
        reason, judged, worst = NO_IMAGES, [], None
        for each in scan.volumes:
            volume = each.load()
            if obstacle := panel.why_not(volume):
                reason = obstacle
                continue
            opinion = _judge_as_stored(panel, volume)
            judged.append((_scored(each, volume, opinion), _findings(each, opinion)))
            if worst is None or opinion.score > worst[1].score:
                worst = volume, opinion
        if worst is None:
            return _unjudged(scan, reason)
        judged.sort(key=lambda pair: -pair[0].score)
        findings = (*(finding for _, found in judged for finding in found), *scan.gaps)
        verdict = Verdict(
            status=Status.FLAGGED if findings else Status.PASSED,
            stacks=scan.stacks,
            findings=findings,
            volumes=tuple(scored for scored, _ in judged),
            threshold=panel.threshold,
            baseline=panel.baseline.label
            if panel.baseline
            else f"shipped {self._artefact.version}",
            model_version=self.model_version,
        )
        return Assessment(verdict, worst[0], worst[1].fault_map)

    def _panel(self, scan: Scan, baseline: Baseline | None) -> Panel:
        calibration = None if scan.needs_baseline else Calibration.shipped()
        if baseline is None:
            # Shown but never counted: other scanners' heads are often unlike those it learnt from.
            shown = None if scan.acquisition.anatomy is Anatomy.OTHER else self._brain
            return Panel(self._artefact, calibration, shown, False, self.false_alarm_rate)
        self._require_same_network(baseline)
        if baseline.profile.artefact:
            calibration = baseline.profile.artefact.calibration
        return Panel(self._artefact, calibration, baseline, True, self.false_alarm_rate)

    def _require_same_network(self, baseline: Baseline) -> None:
        norm = baseline.profile.artefact
        if norm and norm.network != self._artefact.version:
            raise UserError(
                f"The baseline {baseline.label} was calibrated for another version of the "
                "artefact network; train it again."
            )


def _unjudged(scan: Scan, reason: str) -> Assessment:
    """Missing slices are worth knowing about even where the images cannot be judged."""
    if scan.gaps:
        return Assessment(Verdict(Status.FLAGGED, stacks=scan.stacks, findings=scan.gaps))
    return Assessment(Verdict(Status.NOT_CHECKED, reason, scan.stacks))


def _judge_as_stored(panel: Panel, volume: Volume) -> Opinion:
    """Judges the canonical view, so that storage cannot matter, and turns the answer back."""
    opinion, turn = panel.judge(canonical(volume)), reorientation(volume)
    order = turn.undo(np.arange(len(volume.voxels)).reshape(-1, 1, 1)).ravel().tolist()
    return replace(
        opinion,
        slice_scores=tuple(opinion.slice_scores[i] for i in order),
        faults=tuple((kind, tuple(sorted(order[i] for i in at))) for kind, at in opinion.faults),
        fault_map=None if opinion.fault_map is None else turn.undo(opinion.fault_map).copy(),
    )


def _scored(source: ScanVolume, volume: Volume, opinion: Opinion) -> ScoredVolume:
    return ScoredVolume(
        stack=source.stack,
        volume=source.index,
        score=opinion.score,
        detectors=opinion.detectors,
        measurements=measure(volume),
        slice_scores=opinion.slice_scores,
        images=source.images,
    )


def _findings(source: ScanVolume, opinion: Opinion) -> list[Finding]:
    return [
        Finding(
            kind,
            source.stack,
            source.index,
            slices,
            tuple(source.images[i] for i in slices if source.images),
        )
        for kind, slices in opinion.faults
    ]
