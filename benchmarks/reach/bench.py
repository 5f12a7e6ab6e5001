"""The data and the product under test. Every verdict comes from `Assessor.assess`."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mriqc_daemon.assessment.evaluation.figures import rate
from mriqc_daemon.assessment.training import build_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.verdict import Status


@dataclass(frozen=True, eq=False)
class Case:
    row: dict[str, str]
    volume: Volume

    @property
    def bad(self):
        return self.row["label"] == "bad"


class Bench:
    def __init__(self, data: Path, weights: Path):
        self.data = data
        self.assessor = Assessor("cpu", weights=weights)

    def cases(self, name):
        with (self.data / name / "index.csv").open(newline="") as index:
            return [
                Case(row, read_nifti(self.data / name / row["file"]).volumes[0].load())
                for row in csv.DictReader(index)
            ]

    def verdict(self, volume, baseline=None):
        return self.assessor.assess(scan_of(volume), baseline).verdict

    def reference(self, case):
        return self.assessor.reference(scan_of(case.volume), case.row["subject"])

    @cached_property
    def flair(self):
        return self.cases("clinical-flair")

    @cached_property
    def flair_baselines(self):
        """For each FLAIR stack, a baseline trained on the half of the patients it is not in."""
        halves = [
            build_baseline([self.reference(case) for case in self.flair[half::2]], "flair")
            for half in (1, 0)
        ]
        return [halves[index % 2] for index in range(len(self.flair))]


def scan_of(volume):
    return Scan((), (ScanVolume(0, 0, lambda: volume),))


def flagged(verdicts):
    return np.array([verdict.status is Status.FLAGGED for verdict in verdicts])


def scores(verdicts):
    return np.array([verdict.score for verdict in verdicts], float)


def share(events):
    events = np.asarray(events, bool)
    return f"{events.sum()} of {len(events)}, {rate(events):.1%}"
