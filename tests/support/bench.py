"""The node's parts in this process, with the test standing in for the worker."""

import time
from contextlib import contextmanager

import numpy as np

from mriqc_daemon.config import load_config
from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.verdict import Finding, FindingKind, Status, Verdict
from mriqc_daemon.store import outbox, reports, scoring, series
from mriqc_daemon.store.directory import NodeStore
from tests.support.peers import send
from tests.support.volumes import axial
from tests.support.waiting import wait_for

PASSED = Verdict(Status.PASSED)
FLAGGED = Verdict(Status.FLAGGED, findings=(Finding(FindingKind.MOTION, 0, 0, (0,)),))
FAILED = Verdict(Status.FAILED, "It went wrong.")
NOT_CHECKED = Verdict(Status.NOT_CHECKED, "A localizer.")


def small_series(slices=3, side=8, **attributes):
    return mr_series(axial(np.ones((slices, side, side))), **attributes)


class Bench:
    def __init__(self, node):
        self.node = node
        self.store = node.store
        self.port = node.listener.port

    def send(self, instances, **options):
        return send(self.port, instances, **options)

    def series(self, instances):
        with self.store.read() as db:
            return series.by_uid(db, instances[0].SeriesInstanceUID)

    def conclude(self, instances, verdict):
        """Give a received series its final verdict, and wait for the reporter to deal with it."""
        now, received = time.time(), self.series(instances)
        with self.store.write() as db:
            newest = series.instances(db, received.id)[-1]
            header = report_header(self.store.files.image(received.uid, newest.uid))
            scoring.record(
                db,
                received,
                verdict,
                Acquisition(),
                (),
                header,
                withheld=False,
                now=now,
                rest_until=0,
            )
            scoring.settle(db, now, {}, now)
            scoring.finalise(db)
        self.wait_for_reporter()
        return self.series(instances)

    def receive(self, verdict, **attributes):
        instances = small_series(**attributes)
        assert self.send(instances) == [0] * len(instances)
        self.conclude(instances, verdict)
        return instances

    def wait_for_reporter(self):
        def is_done():
            with self.store.read() as db:
                return reports.next_due(db) is None

        self.node.reporter.loop.wake()
        wait_for(is_done)

    def deliveries(self, instances):
        """(report number, destination, state) for each."""
        with self.store.read() as db:
            found = outbox.of_series(db, self.series(instances).id)
        return [(d.report_number, d.destination, d.state) for d in found]

    def count(self, name, **labels):
        samples = (s for family in self.node.meters.registry.collect() for s in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


@contextmanager
def workerless(folder, toml=""):
    """The listener, the reporter and the couriers. The TOML follows on from the [dicom] table."""
    (folder / "mriqc.toml").write_text(f'data_dir = "data"\n[dicom]\nport = 0\n{toml}')
    config = load_config(folder / "mriqc.toml")
    store = NodeStore(config.data_dir)
    node = Node(config, store)
    loops = [node.reporter.loop, *(courier.loop for courier in node.couriers)]
    for part in (node.listener, *loops):
        part.start()
    try:
        yield Bench(node)
    finally:
        node.listener.stop(0)
        for loop in loops:
            loop.stop()
            loop.join()
        store.close()
