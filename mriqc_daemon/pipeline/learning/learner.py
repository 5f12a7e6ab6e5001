"""Collects references, and supervises one training at a time in a process of its own."""

import logging
import os
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from mriqc_daemon.config import Config
from mriqc_daemon.pipeline.child import SPAWN, become_child
from mriqc_daemon.pipeline.learning import collection, plans
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.pipeline.learning.plans import Outcome, Plan
from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import baselines
from mriqc_daemon.store.directory import Store

log = logging.getLogger(__name__)

MAX_STARTS = 3
MAX_TRAINING_S = 24 * 3600
BUSY_POLL_S = 0.5
REVIEW_INTERVAL_S = 10.0
"""How long a physicist's decision may wait to be noticed. A new reference is noticed at once."""


class Learner:
    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self._store = store
        self._training: Training | None = None
        self._review_at = 0.0
        self.loop = Loop("learner", self._step)

    def stop(self) -> None:
        """A training in hand begins again at the next start."""
        self.loop.stop()
        if self.loop.is_alive():
            self.loop.join(1)
        if training := self._training:
            training.kill()
            with self._store.write() as db:
                baselines.count_start(db, training.plan.version.id, -1)

    def purge(self) -> None:
        """Call this before images are purged, since references wait beside them."""
        while collection.collect(self._store, self._config):
            self._review_at = 0
        collection.purge(self._store, self._config.learning, time.time())

    def _step(self) -> float:
        if collection.collect(self._store, self._config):
            self._review_at = 0
            return 0
        if self._training:
            return self._supervise(self._training)
        if self._config.learning.enabled and time.monotonic() >= self._review_at:
            return self._begin()
        return REVIEW_INTERVAL_S / 2

    def _begin(self) -> float:
        patients = self._config.learning.patients
        with self._store.read() as db:  # so that senders do not wait while nothing is ready
            if not (baselines.in_training(db) or plans.ready_protocol(db, patients)):
                self._review_at = time.monotonic() + REVIEW_INTERVAL_S
                return 0
        with self._store.write() as db:
            if (version := plans.next_version(db, patients, time.time())) is None:
                return 0
            plan = plans.plan(db, version)
            if version.starts >= MAX_STARTS:
                cause = f"Training was cut short {MAX_STARTS} times, perhaps for lack of memory."
                plans.conclude(db, plan, cause, time.time())
                return 0
            baselines.count_start(db, version.id)
        log.info("Protocol %d: training version %d", version.protocol_id, version.number)
        self._training = Training(self._config, Folders(self._store.root), plan)
        return BUSY_POLL_S

    def _supervise(self, training: "Training") -> float:
        with self._store.read() as db:
            is_wanted = baselines.by_id(db, training.plan.version.id) is not None
        if is_wanted and training.is_under_way():
            return BUSY_POLL_S
        training.kill()
        if training.outcome:
            with self._store.write() as db:
                plans.conclude(db, training.plan, training.outcome, time.time())
        self._training = None
        return 0


class Training:
    def __init__(self, config: Config, folders: Folders, plan: Plan) -> None:
        self.plan = plan
        self.outcome: Outcome | str | None = None
        """A sentence if it failed; None if the process was lost, which is worth another start."""
        self._limit_mb = config.worker.memory_limit_mb
        self._deadline = time.monotonic() + MAX_TRAINING_S
        self._pipe, far_end = SPAWN.Pipe(duplex=False)
        self._process = SPAWN.Process(
            target=_train, args=(far_end, config, folders, plan), name="training", daemon=True
        )
        self._process.start()
        far_end.close()
        # From here, so that the threads which its libraries start inherit it.
        with suppress(psutil.Error):  # the node itself may be nicer than that
            psutil.Process(self._process.pid).nice(config.learning.niceness)

    def is_under_way(self) -> bool:
        try:
            if self._pipe.poll():
                self.outcome = self._pipe.recv()
            elif time.monotonic() > self._deadline:
                self.outcome = f"Training took more than {MAX_TRAINING_S // 3600} hours."
            elif psutil.Process(self._process.pid).memory_info().rss > self._limit_mb << 20:
                self.outcome = f"Training took more than {self._limit_mb} MB of memory."
        except (EOFError, OSError, psutil.NoSuchProcess):
            return False
        return self.outcome is None

    def kill(self) -> None:
        self._process.kill()
        self._process.join(2)


def _train(pipe: Connection, config: Config, folders: Folders, plan: Plan) -> None:
    become_child()
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"  # read as torch loads
    from mriqc_daemon.pipeline.learning.training import train

    try:
        pipe.send(train(config, folders, plan))
    except UserError as error:
        pipe.send(str(error))
    except Exception as error:  # noqa: BLE001
        frame = traceback.extract_tb(error.__traceback__)[-1]
        pipe.send(f"Training raised {type(error).__name__} in {frame.name}.")
