"""A set of labelled scans with their verdicts, and the files that show them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from sklearn.metrics import roc_curve

from mriqc_daemon.assessment.evaluation.figures import Figures, summarise
from mriqc_daemon.assessment.evaluation.index import Entry
from mriqc_daemon.records.verdict import Status, Verdict

GOOD_COLOUR, BAD_COLOUR = "#0072b2", "#d55e00"
SCORE_TICKS = (-20, -10, -5, -2, 0, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Case:
    entry: Entry
    verdict: Verdict


class Study:
    """Scans without a score are listed apart and enter no figure."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases
        self.unscored = [case for case in cases if case.verdict.score is None]
        scored = [case for case in cases if case.verdict.score is not None]
        self.bad = np.array([case.entry.bad for case in scored], bool)
        self.sites = np.array([case.entry.site for case in scored], str)
        self.scores = np.array([case.verdict.score for case in scored], float)
        self.flagged = np.array([case.verdict.status is Status.FLAGGED for case in scored], bool)
        self.threshold = scored[0].verdict.threshold if scored else None

    def figures(self) -> Figures:
        return summarise(self.bad, self.scores, self.flagged, self.sites)

    def write(self, folder: Path) -> None:
        self._write_table(folder / "scores.csv")
        self._score_plot().savefig(folder / "scores.png")
        (folder / "roc.png").unlink(missing_ok=True)
        if self.bad.any() and not self.bad.all():
            self._roc_plot().savefig(folder / "roc.png")

    def _write_table(self, path: Path) -> None:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["file", "label", "site", "status", "score", "findings", "reason"])
            for case in self.cases:
                entry, verdict = case.entry, case.verdict
                kinds = " ".join(dict.fromkeys(finding.kind for finding in verdict.findings))
                label = "bad" if entry.bad else "good"
                row = [
                    entry.file,
                    label,
                    entry.site,
                    verdict.status,
                    verdict.score,
                    kinds,
                    verdict.reason,
                ]
                writer.writerow(map(_inert, row))

    def _roc_plot(self) -> Figure:
        figure = Figure(figsize=(5, 5), dpi=120, layout="constrained")
        axes = figure.subplots()
        false_alarms, detections, _ = roc_curve(self.bad, self.scores)
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.plot(false_alarms, detections, color=GOOD_COLOUR, label="score")
        point = self.flagged[~self.bad].mean(), self.flagged[self.bad].mean()
        axes.plot(*point, "o", color=BAD_COLOUR, label="verdicts")
        axes.set(xlabel="Share of good scans flagged", ylabel="Share of bad scans flagged")
        axes.legend(loc="lower right")
        return figure

    def _score_plot(self) -> Figure:
        names, rows = np.unique(self.sites, return_inverse=True)
        height = min(2 + 0.7 * len(names), 40)
        figure = Figure(figsize=(8, height), dpi=120, layout="constrained")
        axes = figure.subplots()
        jitter = np.random.default_rng(0).uniform(0.05, 0.35, len(rows))
        heights = rows + np.where(self.bad, jitter, -jitter)
        for label, colour, chosen in (
            ("good", GOOD_COLOUR, ~self.bad),
            ("bad", BAD_COLOUR, self.bad),
        ):
            axes.plot(self.scores[chosen], heights[chosen], ".", color=colour, label=label)
        if self.threshold is not None:
            axes.axvline(self.threshold, color="black", linestyle="--", label="threshold")
        axes.set_xscale("asinh", linear_width=5)  # gross faults would crowd out the rest
        axes.xaxis.set_major_locator(FixedLocator(SCORE_TICKS))
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set_xlabel("Score (larger is worse)")
        figure.legend(loc="outside upper center", ncols=3)
        return figure


def _inert(cell: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell
