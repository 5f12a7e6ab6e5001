"""Scored series put straight into a store, with no images and no worker."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

from mriqc_daemon.demo.filing import close_all, file_series
from mriqc_daemon.demo.history import T2
from mriqc_daemon.pipeline.trends import overview, watch
from mriqc_daemon.records.identity import Patient, Scanner, Study
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import (
    Detectors,
    Finding,
    Measurements,
    Plane,
    ScoredVolume,
    Stack,
    Status,
    Verdict,
)

SCANNER = Scanner("Maker", "Model", "1")


def verdict_with(snr, fault=None):
    return Verdict(
        Status.FLAGGED if fault else Status.PASSED,
        stacks=(Stack(256, 256, 20, 1, (0.9, 0.9, 5), Plane.AXIAL),),
        findings=(Finding(fault, 0, 0, (1,)),) if fault else (),
        volumes=(ScoredVolume(0, 0, 0, Detectors(), Measurements(snr), (), ()),),
    )


class Hospital:
    """Each exam is of a new patient, an hour after the one before, from 20 days ago."""

    def __init__(self, store):
        self.store = store
        self.clock = datetime.now() - timedelta(20)
        self._exams = count(1)

    def scan(self, snrs=(50,), fault=None, **options):
        """One exam for each SNR. Returns the IDs of their series."""
        return self.file([verdict_with(snr, fault) for snr in snrs], **options)

    def file(self, verdicts, origin=Origin.LIVE, scanner=SCANNER, **settings):
        ids = []
        with self.store.write() as db:
            for verdict in verdicts:
                exam, self.clock = next(self._exams), self.clock + timedelta(hours=1)
                how = replace(T2, **{"acquired_at": self.clock, **settings})
                who = scanner, Patient("Doe^Jane", f"P{exam}"), Study(f"1.2.{exam}")
                ids.append(file_series(db, *who, 1, origin, how, verdict))
            close_all(db, datetime.now().timestamp() + 1)
        return ids

    def standings(self):
        watch.sweep(self.store)
        with self.store.read() as db:
            return overview.standings(db)


def steady(exams, level=50):
    return [level * (0.85, 1, 1.15)[exam % 3] for exam in range(exams)]
