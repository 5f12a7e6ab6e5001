"""Tests a baseline on patients that it has never seen, as they are and with simulated faults."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import median

from mriqc_daemon.assessment.baseline import Baseline
from mriqc_daemon.assessment.reference import Reference
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.faults import FAULTS, spoil
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.pipeline.learning.collection import held_out_people
from mriqc_daemon.pipeline.learning.files import (
    SPECIMEN,
    THUMBNAILS,
    Folders,
    read_reduced,
    read_specimen,
)
from mriqc_daemon.pipeline.learning.plans import Outcome
from mriqc_daemon.records.baseline import PLAIN, SEVERITIES, Acceptance, Rate, Role, Trial, Version
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind, Status
from mriqc_daemon.store.references import Kept

GROSS_EXCESS = 1.5
"""Nobody called the references bad, but one that scores this many thresholds may be taken to be."""
MOST_OUTLIERS = 0.2
"""Beyond this share the baseline is at fault, and the rest count as false alarms."""
MOST_FLAGGED_TWICE = 1 / 3
"""One that was flagged when it came is no new alarm, so it need not be gross, nor as rare."""
MOST_SPECIMENS = 12
MOST_SPECIMENS_FOR_LESSER_FAULTS = 6


class Examiner:
    """References whose files are gone, as after an erasure, are passed over."""

    def __init__(self, assessor: Assessor, folders: Folders, kept: Sequence[Kept]) -> None:
        self._assessor = assessor
        self._folders = folders
        self._held_out = held_out_people(kept)
        self._references = {
            each: Reference(each.person, reduced.thumbnails, reduced.statistics, reduced.network)
            for each in kept
            if (reduced := read_reduced(folders.reference(each.series_id, THUMBNAILS)))
        }

    @property
    def teaching_set(self) -> list[Reference]:
        return [each for each in self._references.values() if each.patient not in self._held_out]

    def examine(self, baseline: Baseline, earlier: Sequence[Version]) -> Outcome:
        roles = self._roles(baseline)
        passed = [each for each, role in roles.items() if role is Role.HELD_OUT]
        flagged = {each.person for each, role in roles.items() if role is Role.FALSE_ALARM}
        outlying = {each.person for each, role in roles.items() if role is Role.OUTLIER}
        tested = {each.person for each in roles} & self._held_out
        excused = (tested & outlying) - flagged
        good = [each for each, role in roles.items() if role is not Role.OUTLIER]
        ratios = [each.snr for each in good if each.snr]
        reports = (version.acceptance for version in earlier if version.acceptance)
        acceptance = Acceptance(
            patients=len({each.person for each in roles}),
            series=len(roles),
            outliers=len(roles) - len(good),
            false_alarms=Rate(len(flagged), len(tested - excused)),
            excused=len(excused),
            trials=self._trials(baseline, passed),
            snr=median(ratios) if ratios else None,
            original_snr=next((report.snr for report in reports), None),
            original_flags=self._original_flags(earlier, good),
        )
        return Outcome(baseline.label, acceptance, {e.series_id: role for e, role in roles.items()})

    def _roles(self, baseline: Baseline) -> dict[Kept, Role]:
        excess = {each: self._excess(each, baseline) for each in self._references}
        roles = {}
        for is_held_out in (False, True):
            side = [each for each in excess if (each.person in self._held_out) == is_held_out]
            # The baseline under test cannot excuse itself against a person or an earlier verdict.
            suspects = [each for each in side if not (is_held_out and each.vouched_for)]
            suspects.sort(key=excess.__getitem__, reverse=True)
            outliers = {
                each
                for rank, each in enumerate(suspects)
                if _is_outlier(each, excess[each], rank, len(side))
            }
            for each in side:
                if each in outliers:
                    roles[each] = Role.OUTLIER
                elif is_held_out:
                    roles[each] = Role.FALSE_ALARM if excess[each] > 1 else Role.HELD_OUT
                else:
                    roles[each] = Role.TRAINED
        return roles

    def _trials(self, baseline: Baseline, passed: Sequence[Kept]) -> tuple[Trial, ...]:
        specimens = list(islice(self._specimens(baseline, passed), MOST_SPECIMENS))

        def found(kind: FindingKind, severity: float) -> Rate:
            some = specimens if severity == PLAIN else specimens[:MOST_SPECIMENS_FOR_LESSER_FAULTS]
            spoiled = (spoil(volume, kind, severity, seed=seed) for seed, volume in enumerate(some))
            return Rate(sum(self._flags(volume, baseline) for volume in spoiled), len(some))

        return tuple(Trial(kind, s, found(kind, s)) for kind in FAULTS for s in SEVERITIES)

    def _specimens(self, baseline: Baseline, passed: Sequence[Kept]) -> Iterator[Volume]:
        """Only those that pass as they are, so that a flag is due to the fault."""
        for each in sorted(passed, key=lambda each: -each.series_id):
            volume = read_specimen(self._folders.reference(each.series_id, SPECIMEN))
            if volume and not self._flags(volume, baseline):
                yield volume

    def _original_flags(self, earlier: Sequence[Version], good: Sequence[Kept]) -> Rate:
        for version in earlier:
            with suppress(UserError):  # it no longer loads, so the next one stands in
                original = self._assessor.load_baseline(self._folders.baseline(version.id))
                return Rate(sum(self._excess(each, original) > 1 for each in good), len(good))
        return Rate()

    def _excess(self, kept: Kept, baseline: Baseline) -> float:
        return self._assessor.excess(self._references[kept], baseline)

    def _flags(self, volume: Volume, baseline: Baseline) -> bool:
        scan = Scan((), (ScanVolume(0, 0, lambda: volume),))
        return self._assessor.assess(scan, baseline).verdict.status is Status.FLAGGED


def _is_outlier(kept: Kept, excess: float, rank: int, among: int) -> bool:
    most, bar = (MOST_FLAGGED_TWICE, 1) if kept.flagged else (MOST_OUTLIERS, GROSS_EXCESS)
    return rank < round(most * among) and excess > bar
