"""Reduces each final verdict to the numbers that control charts follow."""

import math

from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.trends import Measure, Subject
from mriqc_daemon.records.verdict import Detectors, FindingKind, Measurements, Stack
from mriqc_daemon.store import drift, protocols, series

NOT_THE_SCANNER = {FindingKind.MOTION, FindingKind.WRAP_AROUND, FindingKind.INCOMPLETE}
SAME_SETTING = 1.1
"""Settings within about this factor give about the same SNR."""


def observe(db: Database, series_id: int) -> None:
    drift.forget(db, series_id)
    final, judgement = series.by_id(db, series_id), series.judgement(db, series_id)
    if not (final and judgement):
        return
    verdict, acquisition = judgement.verdict, judgement.acquisition
    if verdict.volumes:
        # Not the worst volume, which would be another echo from one patient to the next.
        first = min(verdict.volumes, key=lambda volume: (volume.stack, volume.volume))
        stack, measured = verdict.stacks[first.stack], first.measurements
    elif (measured := verdict.unscored) != Measurements():
        stack = max(verdict.stacks, key=lambda each: each.slices)
    else:
        return
    is_phantom = final.origin is Origin.PHANTOM
    subject = Subject.PHANTOM if is_phantom else Subject.PATIENTS
    observation = drift.Observation(
        series_id=series_id,
        track_id=drift.touch_track(db, final.scanner_id, acquisition.coil, subject),
        acquired_at=protocols.taken_at(final, acquisition),
        exam=final.study.uid or final.uid,
        recipe=_recipe(acquisition, stack),
        baseline=verdict.baseline or "",
        software=acquisition.software_version,
        # A phantom keeps still: what looks like motion in it is the scanner's doing.
        patient_at_fault=final.finding in NOT_THE_SCANNER and not is_phantom,
        values=_values(verdict.detectors, measured),
    )
    drift.add(db, observation)


def _values(detectors: Detectors, measured: Measurements) -> dict[Measure, float | None]:
    scores = {Measure(name): found and found.score for name, found in vars(detectors).items()}
    return scores | {Measure.SNR: measured.snr, Measure.GHOSTING: measured.ghosting_ratio}


def _recipe(acquisition: Acquisition, stack: Stack) -> str:
    """All that sets SNR. It is finer than a protocol, so that an edit is no change of scanner."""
    a = acquisition
    settings = (
        a.echo_time_ms,
        a.inversion_time_ms,
        a.slice_thickness_mm,
        a.averages,
        a.pixel_bandwidth_hz,
        *(a.matrix or (stack.rows, stack.cols)),
        *stack.spacing_mm[:2],
    )
    # These two are adjusted for each patient, and matter less.
    coarse = (a.repetition_time_ms, a.flip_angle_deg)
    return "|".join(
        [
            *(a.body_part, stack.plane, a.sequence, a.dimensions, a.reconstruction),
            f"{a.fat_suppressed:d}{a.contrast_given:d}",
            *(_step(value, SAME_SETTING) for value in settings),
            *(_step(value, SAME_SETTING**4) for value in coarse),
        ]
    )


def _step(value: float | None, factor: float) -> str:
    return str(round(math.log(value, factor))) if value and value > 0 else ""
