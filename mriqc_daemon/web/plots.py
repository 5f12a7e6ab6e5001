"""The geometry of charts, which `trends/plots.html` draws as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median

import numpy as np

from mriqc_daemon.pipeline.trends.control import SCALES, Chart, Point
from mriqc_daemon.records.trends import Measure

LEFT, RIGHT, TOP, BOTTOM = 58, 630, 22, 212
"""Of the plotting area, in a view of 640 by 240."""
DAY_S = 86400
USUAL_SPREADS = 2
SMOOTHING = 15
"""Exams in the running median, of which a short chart takes fewer."""
PERCENT_TICKS = (-90, -75, -50, -30, -20, -10, -5, 0, 5, 10, 20, 30, 50, 100, 200, 400, 900)
TICK_GAP = 22
MOST_BAR_LABELS = 12


@dataclass(frozen=True)
class Mark:
    at: float
    label: str


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        """What is off the scale sits on its edge."""
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class ControlPlot:
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    band: tuple[float, float]
    """The top and bottom of the usual range."""
    exams: list[tuple[float, float]]
    moved: list[tuple[float, float]]
    trend: list[tuple[float, float]]
    software: list[Mark]
    alert_from: float | None


@dataclass(frozen=True)
class Bar:
    middle: float
    width: float
    top: float
    label: str
    value: str


@dataclass(frozen=True)
class BarPlot:
    y_ticks: list[Mark]
    bars: list[Bar]


def control_plot(chart: Chart, software: Iterable[tuple[float, str]]) -> ControlPlot:
    """Of a chart that has points."""
    first, last = chart.points[0].acquired_at, chart.points[-1].acquired_at
    margin = max(DAY_S, (last - first) / 50)
    x = Axis(first - margin, last + margin, LEFT, RIGHT)
    usual = USUAL_SPREADS * chart.spread
    low, high = np.percentile([point.shift for point in chart.points], [1, 99])
    y = Axis(1.3 * min(low, -usual), 1.3 * max(high, usual), BOTTOM, TOP)
    still = [point for point in chart.points if not point.patient_at_fault]
    days = {date.fromtimestamp(at): at for at in np.linspace(first, last, 5)}
    return ControlPlot(
        x_ticks=[Mark(x(at), f"{day.day} {day:%b %y}") for day, at in days.items()],
        y_ticks=_shift_ticks(chart.drift.measure, y),
        band=(y(usual), y(-usual)),
        exams=[(x(point.acquired_at), y(point.shift)) for point in still],
        moved=[(x(p.acquired_at), y(p.shift)) for p in chart.points if p.patient_at_fault],
        trend=[(x(at), y(shift)) for at, shift in _running_median(still)],
        software=[Mark(x(at), version) for at, version in software if at >= x.low],
        alert_from=x(chart.drift.since or 0) if chart.drift.alert else None,
    )


def bar_plot(values: Sequence[tuple[str, float]], unit: str = "") -> BarPlot:
    most = max(value for _, value in values)
    step = _round_step(max(most, 1) / 4)
    step = step if unit else math.ceil(step)
    steps = math.floor(most / step) + 1
    y, slot = Axis(0, steps * step, BOTTOM, TOP), (RIGHT - LEFT) / len(values)
    every = math.ceil(len(values) / MOST_BAR_LABELS)
    bars = [
        Bar(
            middle=round(LEFT + (index + 0.5) * slot, 1),
            width=round(min(0.62 * slot, 56), 1),
            top=y(value),
            label="" if index % every else label,
            value="" if every > 1 else f"{round(value, 1):g}{unit}",
        )
        for index, (label, value) in enumerate(values)
    ]
    return BarPlot([Mark(y(n * step), f"{n * step:g}{unit}") for n in range(steps + 1)], bars)


def _running_median(points: Sequence[Point]) -> list[tuple[float, float]]:
    reach = min(SMOOTHING, len(points) // 8) // 2
    shifts = [point.shift for point in points]
    return [
        (points[at].acquired_at, median(shifts[max(0, at - reach) : at + reach + 1]))
        for at in range(len(points))
    ]


def _shift_ticks(measure: Measure, y: Axis) -> list[Mark]:
    if SCALES[measure].log_offset is None:
        step = _round_step((y.high - y.low) / 6)
        counts = range(math.ceil(y.low / step), math.floor(y.high / step) + 1)
        shifts = {n * step: f"{n * step:+g}" for n in counts}
    else:
        shifts = {math.log1p(percent / 100): f"{percent:+}%" for percent in PERCENT_TICKS}
    ticks = [Mark(y(0), "usual")]
    for shift in sorted(shifts, key=abs):
        if y.low <= shift <= y.high and all(abs(y(shift) - t.at) >= TICK_GAP for t in ticks):
            ticks.append(Mark(y(shift), shifts[shift].replace("-", "\N{MINUS SIGN}")))
    return ticks


def _round_step(least: float) -> float:
    power: float = 10 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
