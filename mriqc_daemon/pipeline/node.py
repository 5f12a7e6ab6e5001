"""The parts that carry a series from the listener to the destinations, wired together."""

import sqlite3
import time
from datetime import UTC

from apscheduler.schedulers.background import BackgroundScheduler

from mriqc_daemon.config import Config
from mriqc_daemon.dicom.listener import Listener
from mriqc_daemon.pipeline import retention
from mriqc_daemon.pipeline.courier import Courier
from mriqc_daemon.pipeline.disk import Disk
from mriqc_daemon.pipeline.intake import Intake
from mriqc_daemon.pipeline.learning.learner import Learner
from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.pipeline.meters import Meters
from mriqc_daemon.pipeline.reporter import Reporter
from mriqc_daemon.pipeline.scorer import Scorer
from mriqc_daemon.pipeline.trends import watch
from mriqc_daemon.store.directory import Store

SETTLE_INTERVAL_S = 0.5
PURGE_INTERVAL_S = 600
DRAIN_S = 4
LAST_REPORTS_S = 2


class Node:
    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        self.store = store
        self.meters = meters = Meters(config)
        self.disk = Disk(store.files, config.storage.min_free_mb)
        self.couriers = [
            Courier(config.dicom.ae_title, destination, store, meters)
            for destination in config.destinations
        ]
        self.reporter = Reporter(config, store, meters, self._wake_couriers)
        self.learner = Learner(config, store)
        self.scorer = Scorer(config, store, meters, self._note_final)
        self.intake = Intake(store, self.disk, meters, self.scorer.loop.wake, config.phantoms)
        self.listener = Listener(config, self.intake, store.root, self.intake.lost)
        self._sweeps = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        with store.read() as db:
            meters.scanner_labels(db)

    def start(self) -> None:
        for loop in self._loops:
            loop.start()
        self.listener.start()
        self._sweeps.add_job(self.settle, "interval", seconds=SETTLE_INTERVAL_S)
        self._sweeps.add_job(self._purge, "interval", seconds=self._purge_interval_s)
        self._sweeps.add_job(self._purge)
        self._sweeps.add_job(watch.sweep, "interval", [self.store], seconds=watch.INTERVAL_S)
        self._sweeps.start()

    def stop(self) -> None:
        """Within ten seconds. What is unfinished resumes from the store at the next start."""
        self._sweeps.shutdown(wait=False)
        self.listener.stop(DRAIN_S)
        for loop in self._loops:
            loop.stop()
        self.scorer.stop()
        self.learner.stop()
        deadline = time.monotonic() + LAST_REPORTS_S
        for loop in self._loops:
            loop.join(deadline - time.monotonic())

    def settle(self) -> None:
        """Close the series whose quiet period has passed, knowing which images they lack."""
        try:
            self.intake.missed.index()
            self.scorer.settle(self.listener.transfers_in_progress())
        except sqlite3.OperationalError as error:
            self.disk.note_failure(error)  # or it would be logged twice a second

    def problems(self) -> list[str]:
        """What keeps the node from receiving and scoring now."""
        checks = {
            "the worker is not ready": self.scorer.device is not None,
            "the disk is full or failing": self.disk.is_healthy,
        }
        return [problem for problem, is_fine in checks.items() if not is_fine]

    @property
    def _loops(self) -> list[Loop]:
        own = [self.scorer.loop, self.reporter.loop, self.learner.loop]
        return own + [courier.loop for courier in self.couriers]

    @property
    def _purge_interval_s(self) -> float:
        shortest_s = min(days for _, days in self.config.retention) * retention.DAY_S
        return min(max(shortest_s, 1), PURGE_INTERVAL_S)

    def _note_final(self) -> None:
        self.reporter.loop.wake()
        self.learner.loop.wake()

    def _wake_couriers(self) -> None:
        for courier in self.couriers:
            courier.loop.wake()

    def _purge(self) -> None:
        self.learner.purge()
        retention.purge(self.store, self.config.retention, time.time())
        retention.remove_strays(self.store, time.time())
