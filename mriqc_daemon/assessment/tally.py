"""Takes a series' volumes past the panel one at a time, keeping only the worst one's pixels."""

from dataclasses import dataclass, field, replace

import numpy as np

from mriqc_daemon.assessment.panel import Opinion, Panel
from mriqc_daemon.assessment.reference import Digest
from mriqc_daemon.imaging.measurements import measure
from mriqc_daemon.imaging.preprocess import canonical, reorientation
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Finding, FindingKind, ScoredVolume


@dataclass(frozen=True)
class Judged:
    scored: ScoredVolume
    findings: tuple[Finding, ...]
    digest: Digest | None


@dataclass
class Tally:
    gaps: list[Finding]
    judged: list[Judged] = field(default_factory=list)
    """Worst first."""
    worst: Volume | None = None
    fault_map: Image | None = None
    obstacle: str = "The series holds no magnitude images."
    """Why nothing was judged, if nothing was."""

    def add(self, source: ScanVolume, volume: Volume, panel: Panel) -> None:
        if volume.unreadable:
            self.gaps.append(_finding(source, FindingKind.INCOMPLETE, volume.unreadable))
        if obstacle := panel.why_not(volume):
            self.obstacle = obstacle
            return
        opinion = _judge_as_stored(panel, volume)
        scored = ScoredVolume(
            stack=source.stack,
            volume=source.index,
            score=opinion.score,
            detectors=opinion.detectors,
            measurements=measure(volume),
            slice_scores=opinion.slice_scores,
            images=source.images,
        )
        findings = tuple(_finding(source, *fault) for fault in opinion.faults)
        self.judged.append(Judged(scored, findings, opinion.digest))
        self.judged.sort(key=lambda each: -each.scored.score)
        if self.judged[0].scored is scored:
            self.worst, self.fault_map = volume, opinion.fault_map


def tally_scan(scan: Scan, panel: Panel) -> Tally:
    """A volume that will not load is a gap, unless none loads: then its UserError is raised."""
    tally, failures = Tally(list(scan.gaps)), 0
    for source in scan.volumes:
        try:
            volume = source.load()
        except UserError:
            failures += 1
            if failures == len(scan.volumes):
                raise
            slices = tuple(range(scan.stacks[source.stack].slices))
            tally.gaps.append(_finding(source, FindingKind.INCOMPLETE, slices))
        else:
            tally.add(source, volume, panel)
    return tally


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


def _finding(source: ScanVolume, kind: FindingKind, slices: tuple[int, ...]) -> Finding:
    images = tuple(source.images[i] for i in slices) if source.images else ()
    return Finding(kind, source.stack, source.index, slices, images)
