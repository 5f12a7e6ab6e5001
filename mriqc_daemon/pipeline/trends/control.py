"""Control charts: a cumulative sum (Page's CUSUM) over exams, against a fixed reference.

Each series is compared with the first exams of its own recipe, so a changing mix of protocols moves
nothing. One exam makes one point, of bounded weight, so one patient cannot raise an alert.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from mriqc_daemon.records.trends import Drift, Measure, Reading, Subject

REFERENCE_EXAMS = {Subject.PATIENTS: 50, Subject.PHANTOM: 10}

# These four are in standard deviations of the reference.
MOST_WEIGHT = {Subject.PATIENTS: 2.0, Subject.PHANTOM: 5.0}
"""Of one exam. It takes five patients to raise an alert, or two phantom scans."""
LIMIT = 7.0
CEILING = 1.5 * LIMIT
"""Lets an alert end soon after a repair, however long it lasted."""
OUTLIER = 2.5

RECENT_EXAMS = 20
IN_USE_SERIES = 100
"""A recipe that none of this many latest series follows watches over nothing."""
MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Scale:
    least_spread: float
    """A steadier reference than this would turn trifles into alerts."""
    allowances: tuple[float, ...] = ()
    """One for each direction that raises an alert: the deviations that an exam must go beyond."""
    log_offset: float | None = None
    """If set, the measure varies by factors, and this keeps its logarithm off zero."""

    def level(self, value: float) -> float:
        return value if self.log_offset is None else math.log(max(value, 0) + self.log_offset)

    def change(self, shift: float) -> float:
        return shift if self.log_offset is None else math.expm1(shift)


SCALES = {
    Measure.SNR: Scale(0.04, (-0.5, 1.0), log_offset=1e-6),
    Measure.GHOSTING: Scale(0.2, (1.0,), log_offset=0.002),
    Measure.ARTEFACT: Scale(0.75, (1.0,)),
    # Too lopsided to alert on. Where they count, a fall shows in the baseline's flag rate.
    Measure.TFC: Scale(2),
    Measure.ICOCC: Scale(0.05),
}


@dataclass(frozen=True)
class Reference:
    centre: float
    spread: float
    exams: frozenset[str]


@dataclass(frozen=True)
class Point:
    """One exam, or those of its series that the patient spoiled."""

    acquired_at: float
    deviations: float
    """From the reference, in its standard deviations."""
    shift: float
    """The same on the measure's `Scale`."""
    patient_at_fault: bool
    counts: bool
    """Towards an alert: not the reference itself, the past, or the patient's doing."""


@dataclass(frozen=True)
class Chart:
    points: tuple[Point, ...]
    drift: Drift
    alerts_at: tuple[float, ...]
    """When each alert began, past ones too."""
    exams_lacking: int
    """Until a recipe in use has a whole reference. Meanwhile partial ones are charted."""
    spread: float
    """That of a typical reference."""


def chart(
    measure: Measure,
    subject: Subject,
    recent: Sequence[Reading],
    earliest_like: Callable[[Reading], Iterable[Reading]],
    reference_from: float = 0,
) -> Chart:
    """`recent` is in order of time; `earliest_like` gives a recipe's readings from the first."""
    scale, needed = SCALES[measure], REFERENCE_EXAMS[subject]
    examples = {reading.like: reading for reading in recent}
    firsts = {key: _first_exams(earliest_like(like), needed) for key, like in examples.items()}
    in_use = {reading.like for reading in recent[-IN_USE_SERIES:]}
    lacking = needed - max((len(firsts[key]) for key in in_use), default=0)
    references = {
        key: _reference(exams, scale)
        for key, exams in firsts.items()
        if len(exams) == needed or (exams and lacking)
    }
    points = _points(recent, references, scale, reference_from)
    counted = [point for point in points if point.counts]
    sums = [_cumulate(measure, counted, each, MOST_WEIGHT[subject]) for each in scale.allowances]
    drifts = [drift for drift, _ in sums] or [Drift(measure)]
    spreads = [references[reading.like].spread for reading in recent if reading.like in references]
    return Chart(
        points,
        max(drifts, key=lambda drift: (drift.alert, drift.evidence)),
        tuple(at for _, alerts_at in sums for at in alerts_at),
        lacking,
        median(spreads or [0]),
    )


def _points(
    readings: Iterable[Reading],
    references: Mapping[tuple[str, str], Reference],
    scale: Scale,
    reference_from: float,
) -> tuple[Point, ...]:
    exams: dict[tuple[str, bool, bool], list[tuple[float, float, float]]] = defaultdict(list)
    for reading in readings:
        if reference := references.get(reading.like):
            is_past = reading.backfilled or reading.acquired_at < reference_from
            counts = not (is_past or reading.patient_at_fault or reading.exam in reference.exams)
            shift = scale.level(reading.value) - reference.centre
            exams[reading.exam, reading.patient_at_fault, counts].append(
                (reading.acquired_at, shift / reference.spread, shift)
            )
    return tuple(
        Point(rows[0][0], fmean(r[1] for r in rows), fmean(r[2] for r in rows), at_fault, counts)
        for (_, at_fault, counts), rows in exams.items()
    )


def _first_exams(readings: Iterable[Reading], count: int) -> dict[str, float]:
    values: dict[str, float] = {}
    for reading in readings:
        if not reading.patient_at_fault:
            values.setdefault(reading.exam, reading.value)
            if len(values) == count:
                break
    return values


def _reference(exams: Mapping[str, float], scale: Scale) -> Reference:
    """Mean and deviation, with outliers pulled in: medians alone are too noisy from so few."""
    values = np.array([scale.level(value) for value in exams.values()])
    middle = np.median(values)
    rough = max(MAD_TO_DEVIATION * np.median(np.abs(values - middle)), scale.least_spread)
    kept = values.clip(middle - OUTLIER * rough, middle + OUTLIER * rough)
    spread = max(float(kept.std(ddof=len(kept) > 1)), scale.least_spread)
    return Reference(float(kept.mean()), spread, frozenset(exams))


def _cumulate(
    measure: Measure, points: Sequence[Point], allowance: float, most: float
) -> tuple[Drift, list[float]]:
    """An alert starts when the sum passes its limit, and lasts until the sum is back at zero."""
    total, start, alert = 0.0, 0, False
    direction, alerts_at = math.copysign(1, allowance), []
    for index, point in enumerate(points):
        step = direction * (max(-most, min(point.deviations, most)) - allowance)
        total = max(0, min(total + step, CEILING))
        if total > LIMIT and not alert:
            alerts_at.append(point.acquired_at)
        alert = total > LIMIT or (alert and total > 0)
        start = start if total else index + 1
    if not (run := points[start:]):
        return Drift(measure), alerts_at
    shift = median(point.shift for point in run[-RECENT_EXAMS:])
    change = SCALES[measure].change(shift)
    return Drift(measure, total / LIMIT, alert, run[0].acquired_at, len(run), change), alerts_at
