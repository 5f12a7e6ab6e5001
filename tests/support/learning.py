"""A site's learning without a worker or torch: the test says how each series was judged."""

import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count

import numpy as np
import pytest

from mriqc_daemon.config import Config
from mriqc_daemon.demo import history
from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.pipeline.learning import collection, files, plans
from mriqc_daemon.pipeline.learning.decisions import Physicist
from mriqc_daemon.pipeline.learning.offers import Usage, observe, offers_for
from mriqc_daemon.records.answers import Answer
from mriqc_daemon.records.baseline import SEVERITIES, Acceptance, Rate, Role, Trial
from mriqc_daemon.records.identity import Envelope, Patient, Scanner, Study
from mriqc_daemon.records.protocol import signature
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import Finding, FindingKind, Plane, Stack, Status, Verdict
from mriqc_daemon.store import (
    alerts,
    answers,
    arrivals,
    baselines,
    protocols,
    references,
    scoring,
    series,
)
from mriqc_daemon.store.directory import NodeStore, Store
from tests.support.volumes import axial

PATIENTS = 28
SCANNER = Scanner("Acme", "Magnet", "1")
STACK = Stack(256, 256, 30, 1, (0.9, 0.9, 5.0), Plane.AXIAL)
T2 = replace(history.T2, protocol_name="t2_tse", software_version="1.0")
TRIALS = tuple(Trial(kind, s, Rate(round(7 * s), 7)) for kind in FAULTS for s in SEVERITIES)
GOOD = Acceptance(PATIENTS, PATIENTS, 0, Rate(0, 7), TRIALS, snr=30)
POOR = replace(GOOD, false_alarms=Rate(3, 7))
BLANK = files.Reduced(np.zeros((1, 8, 128, 128), np.float16), np.zeros(14), "network 1")


@dataclass
class Clinic:
    store: Store
    config: Config
    numbers: count = field(default_factory=lambda: count(1))

    def scan(
        self,
        patient=None,
        *,
        study=None,
        flagged=False,
        origin=Origin.LIVE,
        scanner=SCANNER,
        reduced=BLANK,
        volume=None,
        **changes,
    ):
        """One more final series, of a new patient unless one is given. Returns its ID."""
        number, now = next(self.numbers), time.time()
        acquisition = replace(T2, **changes)
        patient, study = patient or Patient(id=f"P{number:04}"), Study(study or f"2.{number}")
        name = acquisition.protocol_name
        envelope = Envelope("1", f"3.{number}", f"1.{number}", "1", name, patient, study, scanner)
        findings = (Finding(FindingKind.MOTION, 0, 0, (0,)),) * flagged
        verdict = Verdict(Status.FLAGGED if flagged else Status.PASSED, None, (STACK,), findings)
        folder = self.store.files.image_folder(envelope.series_instance_uid)
        folder.mkdir()
        if reduced:
            files.stage(folder, reduced, volume or axial(np.ones((2, 4, 4))))
        with self.store.write() as db:
            judged = series.by_id(db, arrivals.add_series(db, envelope, "MR", origin, now))
            offers = offers_for(db, self.store.root, judged, collecting=True)
            offer = offers.pick(signature(acquisition, [STACK]))
            observe(db, judged, verdict, acquisition, Usage(offer and offer.baseline_id), now)
            options = {"withheld": False, "now": now, "rest_until": 0}
            scoring.record(db, judged, verdict, acquisition, (), None, **options)
            scoring.settle(db, now, {}, now)
            scoring.finalise(db)
        collection.collect(self.store, self.config)
        return judged.id

    def scan_many(self, how_many=PATIENTS, **options):
        return [self.scan(**options) for _ in range(how_many)]

    def answer(self, series_id, choice, whole_exam=False):
        with self.store.write() as db:
            answers.record(db, Answer(series_id, choice, "someone", time.time(), whole_exam))

    def begin(self):
        """The plan of the next training, if one is due."""
        with self.store.write() as db:
            version = plans.next_version(db, self.config.learning.patients, time.time())
            return version and plans.plan(db, version)

    def train(self, result=GOOD, plan=None):
        """End the next training with this report, or with this sentence for a failure."""
        plan = plan or self.begin()
        if not isinstance(result, str):
            roles = {e.series_id: Role.HELD_OUT if e.held_out else Role.TRAINED for e in plan.kept}
            result = plans.Outcome(f"v{plan.version.number}", result, roles)
        with self.store.write() as db:
            plans.conclude(db, plan, result, time.time())

    def go_live(self, **options):
        """A new protocol with its first baseline. Returns the protocol's ID."""
        last = self.scan_many(**options)[-1]
        self.train()
        return self.protocol_of(last).id

    @contextmanager
    def physicist(self):
        with self.store.write() as db:
            yield Physicist(self.store, db, "physicist")

    def read(self, query, *arguments):
        with self.store.read() as db:
            return query(db, *arguments)

    def protocol_of(self, series_id):
        return self.read(protocols.of_series, series_id)

    def usable(self, protocol_id=1):
        return [each.series_id for each in self.read(references.usable, protocol_id)]

    def states(self, protocol_id=1):
        return [version.state for version in self.read(baselines.of_protocol, protocol_id)]

    def alerts(self):
        return self.read(alerts.open_alerts)

    def judged_by(self, **options):
        """The ID of the baseline that a new series is offered."""
        query = "SELECT baseline_id FROM protocol_series WHERE series_id = ?"
        series_id = self.scan(**options)
        return self.read(lambda db: db.execute(query, [series_id]).fetchone()[0])

    def on_disk(self):
        """The IDs of the series that have reference files."""
        found = files.Folders(self.store.root).references.glob("*")
        return {int(path.name.partition(".")[0]) for path in found}


def days_ago(days):
    return datetime.fromtimestamp(time.time() - days * 86400)


@contextmanager
def open_clinic(folder, **learning):
    config = Config(data_dir=folder / "data", learning={"patients": PATIENTS, **learning})
    with closing(NodeStore(config.data_dir)) as store:
        yield Clinic(store, config)


@pytest.fixture
def clinic(tmp_path):
    with open_clinic(tmp_path) as opened:
        yield opened
