"""How soon a loss of SNR raises a drift alert, and how often a steady scanner raises one.

python benchmarks/drift.py [SCANNERS]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from mriqc_daemon.pipeline.trends.control import chart
from mriqc_daemon.records.trends import Measure, Reading, Subject

BETWEEN_PATIENTS = 0.15
LOSS = 0.2
DEADLINE = 20
WATCHED = (Measure.SNR, Measure.GHOSTING, Measure.ARTEFACT)
RECIPE_SNR = (40, 12, 90, 25, 60)


@dataclass(frozen=True)
class Site:
    recipes: int = 1
    series_per_exam: int = 1
    moving: float = 0
    """The share of patients who move. Half of them get no motion flag."""

    @property
    def warm_up(self):
        return 80 * self.recipes // self.series_per_exam


SITES = {
    "one protocol": Site(),
    "five protocols": Site(recipes=5),
    "five protocols, 10% of patients move": Site(recipes=5, moving=0.1),
    "the same, five series a patient": Site(recipes=5, series_per_exam=5, moving=0.1),
}


def simulate(rng, site, gains):
    """The readings of one scanner, whose SNR is multiplied by `gains`, one for each exam."""
    readings = defaultdict(list)
    for exam, gain in enumerate(gains):
        moved = rng.random() < site.moving
        flagged = moved and rng.random() < 0.5
        size, ghosts, oddness = rng.normal(size=3)
        for recipe in rng.permutation(site.recipes)[: site.series_per_exam]:
            snr = RECIPE_SNR[recipe] * gain * (1 + BETWEEN_PATIENTS * size)
            values = {
                Measure.SNR: snr * (0.7 if moved else 1),
                Measure.GHOSTING: 0.01 * np.exp(0.4 * ghosts) * (3 if moved else 1),
                Measure.ARTEFACT: oddness + (3 if moved else 0),
            }
            for measure, value in values.items():
                readings[measure].append(Reading(value, exam, str(exam), str(recipe), "", flagged))
    return readings


def chart_of(measure, readings, start=0, end=None):
    def earliest_like(like):
        return (reading for reading in readings if reading.recipe == like.recipe)

    return chart(measure, Subject.PATIENTS, readings[start:end], earliest_like)


def exams_to_alert(rng, site, most=40):
    """Infinite if the loss is missed."""
    readings = simulate(rng, site, [1] * site.warm_up + [1 - LOSS] * most)[Measure.SNR]
    start = (site.warm_up - 30) * site.series_per_exam
    for exams in range(1, most + 1):
        end = (site.warm_up + exams) * site.series_per_exam
        drift = chart_of(Measure.SNR, readings, start, end).drift
        if drift.alert and drift.change < 0:
            return exams
    return np.inf


def false_alerts(rng, site, series=1000):
    """Of any measure, in `series` series after the references are complete."""
    exams = site.warm_up + series // site.series_per_exam
    readings = simulate(rng, site, [1] * exams)
    return sum(
        sum(at >= site.warm_up for at in chart_of(measure, readings[measure]).alerts_at)
        for measure in WATCHED
    )


def main(scanners):
    for name, site in SITES.items():
        rng = np.random.default_rng(0)
        delays = np.array([exams_to_alert(rng, site) for _ in range(scanners)])
        false = np.mean([false_alerts(rng, site) for _ in range(scanners)])
        print(
            f"{name}: caught after a median of {np.median(delays):.0f} patients, "
            f"{np.mean(delays <= DEADLINE):.1%} within {DEADLINE} patients, "
            f"{np.mean(delays * site.series_per_exam <= DEADLINE):.1%} within {DEADLINE} series; "
            f"{false:.2f} false alerts in 1,000 series"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
