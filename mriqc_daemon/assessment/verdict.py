"""The one function from a scan to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mriqc_daemon import __version__
from mriqc_daemon.assessment.baseline import Baseline, read_baseline
from mriqc_daemon.assessment.panel import Panel
from mriqc_daemon.assessment.reference import Reference, reduce_scan
from mriqc_daemon.assessment.screening import is_blank
from mriqc_daemon.assessment.tally import Tally, tally_scan
from mriqc_daemon.detectors.artefact import SHIPPED_WEIGHTS, ArtefactDetector, Calibration
from mriqc_daemon.detectors.runtime import MODELS, choose_device
from mriqc_daemon.imaging.measurements import measure
from mriqc_daemon.imaging.preprocess import thumbnail
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.acquisition import Anatomy
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Finding, Measurements, Status, Verdict

SHIPPED_BASELINE = MODELS / "brain"


@dataclass(frozen=True, eq=False)
class Assessment:
    verdict: Verdict
    worst: Volume | None = None
    """The volume behind the score, as it was loaded."""
    fault_map: Image | None = None
    """Where its faults are: coarse (slices, rows, cols) from 0 to 1, laid out like `worst`."""
    reference: Reference | None = None
    """What `Assessor.reference` would give, but with no patient; None unless judged and whole."""


class Assessor:
    """Keeps the shipped models resident."""

    def __init__(
        self, device: str = "auto", false_alarm_rate: float = 0.02, weights: Path = SHIPPED_WEIGHTS
    ) -> None:
        if not 0 < false_alarm_rate < 0.5:
            raise UserError("The false-alarm rate must lie between 0 and 0.5.")
        self.device = choose_device(device)
        self.false_alarm_rate = false_alarm_rate
        self._artefact = ArtefactDetector.load(weights, self.device)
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
        """Raises UserError if none of its volumes can be loaded."""
        if scan.exempt:
            return Assessment(Verdict(Status.NOT_CHECKED, scan.exempt, scan.stacks))
        if scan.needs_baseline and baseline is None and not _is_empty(scan):
            return _unjudged(scan, scan.gaps, scan.needs_baseline)
        panel = self.panel(baseline, scan.acquisition.anatomy, bool(scan.needs_baseline))
        tally = tally_scan(scan, panel)
        if not tally.judged:
            return _unjudged(scan, tally.gaps, tally.obstacle)
        findings = (*(found for each in tally.judged for found in each.findings), *tally.gaps)
        verdict = Verdict(
            status=Status.FLAGGED if findings else Status.PASSED,
            stacks=scan.stacks,
            findings=findings,
            volumes=tuple(each.scored for each in tally.judged),
            threshold=panel.threshold,
            baseline=panel.baseline.label
            if panel.baseline
            else f"shipped {self._artefact.version}",
            model_version=self.model_version,
        )
        return Assessment(verdict, tally.worst, tally.fault_map, self._by_product(tally))

    def excess(self, reference: Reference, baseline: Baseline) -> float:
        """A reference's score as a multiple of the threshold, so that above 1 is flagged."""
        if reference.statistics is not None and reference.network != self._artefact.version:
            raise UserError("The reference was made by another version of the artefact network.")
        panel = self._site_panel(baseline, None)
        return panel.score_reference(reference) / panel.threshold

    def panel(self, baseline: Baseline | None, anatomy: Anatomy, needs_baseline: bool) -> Panel:
        if baseline:
            return self._site_panel(baseline, None if needs_baseline else Calibration.shipped())
        # Shown but never counted: other scanners' heads are often unlike those it learnt from.
        shown = None if anatomy is Anatomy.OTHER else self._brain
        return Panel(self._artefact, Calibration.shipped(), shown, False, self.false_alarm_rate)

    def _site_panel(self, baseline: Baseline, fallback: Calibration | None) -> Panel:
        self._require_same_network(baseline)
        norm = baseline.profile.artefact
        calibration = norm.calibration if norm else fallback
        return Panel(self._artefact, calibration, baseline, True, self.false_alarm_rate)

    def _by_product(self, tally: Tally) -> Reference | None:
        digests = [each.digest for each in tally.judged if each.digest]
        if tally.gaps or len(digests) < len(tally.judged):
            return None
        return Reference.of(digests, "", self._artefact.version)

    def _require_same_network(self, baseline: Baseline) -> None:
        norm = baseline.profile.artefact
        if norm and norm.network != self._artefact.version:
            raise UserError(
                f"The baseline {baseline.label} was calibrated for another version of the "
                "artefact network; train it again."
            )


def _is_empty(scan: Scan) -> bool:
    """It takes no baseline to see that. Ordinarily only the first volume is loaded."""
    try:
        return bool(scan.volumes) and all(is_blank(thumbnail(v.load())) for v in scan.volumes)
    except UserError:
        return False


def _unjudged(scan: Scan, gaps: Sequence[Finding], reason: str) -> Assessment:
    """Missing slices are worth knowing about even where the images cannot be judged."""
    if gaps:
        return Assessment(Verdict(Status.FLAGGED, stacks=scan.stacks, findings=tuple(gaps)))
    return Assessment(Verdict(Status.NOT_CHECKED, reason, scan.stacks, unscored=_measure(scan)))


def _measure(scan: Scan) -> Measurements:
    """That takes no baseline either, and a phantom never gets one."""
    try:
        return measure(scan.volumes[0].load()) if scan.volumes else Measurements()
    except UserError:
        return Measurements()
