"""Accuracy figures with 95% intervals. Larger scores are worse, and `bad` marks the positives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, rankdata
from sklearn.metrics import average_precision_score

RESAMPLES = 1000

Flags = NDArray[np.bool_]
Scores = NDArray[np.float64]
Picks = NDArray[np.intp]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class Figures:
    """A figure is None where the scans it needs are missing."""

    good: int
    bad: int
    auc: Estimate | None
    auc_within_site: Estimate | None
    aupr_np: Estimate | None
    """The area under the precision-recall curve with the good scans as positives."""
    aupr_ap: Estimate | None
    """The same with the bad scans as positives."""
    detection_rate: Estimate | None
    false_alarm_rate: Estimate | None


def summarise(bad: Flags, scores: Scores, flagged: Flags, sites: NDArray[np.str_]) -> Figures:
    def estimate(figure: Callable[[Picks], float]) -> Estimate | None:
        return bootstrap(figure, bad)

    several_sites = len(set(sites)) > 1
    return Figures(
        good=int((~bad).sum()),
        bad=int(bad.sum()),
        auc=estimate(lambda i: auc(bad[i], scores[i])),
        auc_within_site=estimate(lambda i: auc(bad[i], scores[i], sites[i]))
        if several_sites
        else None,
        aupr_np=estimate(lambda i: average_precision_score(~bad[i], -scores[i])),
        aupr_ap=estimate(lambda i: average_precision_score(bad[i], scores[i])),
        detection_rate=rate(flagged[bad]),
        false_alarm_rate=rate(flagged[~bad]),
    )


def auc(bad: Flags, scores: Scores, sites: NDArray[np.str_] | None = None) -> float:
    """How often a bad scan scores above a good one: of the same site, if `sites` are given."""
    groups = [np.ones_like(bad)] if sites is None else [sites == site for site in np.unique(sites)]
    wins = pairs = 0.0
    for group in groups:
        positives = bad[group].sum()
        wins += rankdata(scores[group])[bad[group]].sum() - positives * (positives + 1) / 2
        pairs += positives * (group.sum() - positives)
    return float(wins / pairs) if pairs else np.nan


def bootstrap(figure: Callable[[Picks], float], bad: Flags) -> Estimate | None:
    """A percentile interval, resampling the good and the bad scans apart."""
    if bad.all() or not bad.any() or np.isnan(value := figure(np.arange(len(bad)))):
        return None
    rng = np.random.default_rng(0)
    classes = np.flatnonzero(bad), np.flatnonzero(~bad)
    draws = (np.concatenate([rng.choice(c, len(c)) for c in classes]) for _ in range(RESAMPLES))
    low, high = np.nanpercentile([figure(draw) for draw in draws], [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high)


def rate(events: Flags) -> Estimate | None:
    """A share with its exact (Clopper-Pearson) interval."""
    if not len(events):
        return None
    interval = binomtest(int(events.sum()), len(events)).proportion_ci()
    return Estimate(float(events.mean()), float(interval.low), float(interval.high))
