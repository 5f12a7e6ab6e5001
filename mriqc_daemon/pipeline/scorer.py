"""Takes each series from its first pause to its final verdict."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping

from sqlite_utils import Database

from mriqc_daemon.config import Config
from mriqc_daemon.pipeline.jobs import Job, Judgement
from mriqc_daemon.pipeline.learning.offers import observe, offers_for
from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.pipeline.meters import Meters
from mriqc_daemon.pipeline.trends import deviation
from mriqc_daemon.pipeline.worker import Worker, WorkerLostError
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.series import Origin, Series
from mriqc_daemon.records.verdict import Status, Verdict
from mriqc_daemon.store import repeats, scoring, series
from mriqc_daemon.store.directory import Store

log = logging.getLogger(__name__)

MAX_CRASHES = 3
IDLE_POLL_S = 0.25
"""Shorter than a sender's pause, so that an arriving image need not wake anyone."""
QUICK_JOB_S = 2.0
RESTART_PAUSE_S = 5.0


class Scorer:
    def __init__(self, config: Config, store: Store, meters: Meters, on_final: Callable[[], None]):
        self._config = config
        self._store = store
        self._meters = meters
        self._on_final = on_final
        self._started_at = time.time()
        self._worker: Worker | None = None
        self._in_hand: dict[int, Series] = {}
        self._first_start = threading.Event()
        self._start_error: Exception | None = None
        self.loop = Loop("scorer", self._step)

    @property
    def device(self) -> str | None:
        """None while no worker is ready."""
        return self._worker.device if self._worker else None

    def wait_until_ready(self, timeout_s: float) -> bool:
        """Raises UserError if the first worker could not start."""
        started = self._first_start.wait(timeout_s)
        if self._start_error:
            raise UserError(str(self._start_error))
        return started

    def stop(self) -> None:
        """A series in hand stays queued."""
        self.loop.stop()
        if worker := self._worker:
            worker.kill()

    def settle(self, transfers_in_progress: Mapping[str, float]) -> None:
        """Close the series whose quiet period has passed.

        Time stands still for a sender in the middle of an object, which may belong to any of its
        series; and it does not count while the node was down, since nobody could send.
        """
        now, quiet_s = time.time(), self._config.dicom.quiet_seconds
        with self._store.read() as db:
            if now - quiet_s < self._started_at or not scoring.count_open(db):
                return
        held = {sender: since - quiet_s for sender, since in transfers_in_progress.items()}
        with self._store.write() as db:
            scoring.settle(db, now - quiet_s, held, now)
            news = _finalise(db)
        self._announce(news)

    def _step(self) -> float:
        worker = self._worker
        if worker is None or not (self._in_hand or worker.is_alive):
            return self._start_worker()
        rest_s = self._hand_out(worker)
        if not self._in_hand:
            return rest_s
        try:
            finished = worker.collect()
        except WorkerLostError as loss:
            lost, self._in_hand, self._worker = self._in_hand, {}, None
            if not self.loop.stopping.is_set():
                for due in lost.values():
                    self._blame(due, loss)
            return 0
        if finished:
            series_id, judgement, duration_s = finished
            self._keep(self._in_hand.pop(series_id), judgement, duration_s)
        return 0

    def _keep(self, judged: Series, judgement: Judgement, duration_s: float) -> None:
        try:
            self._record(judged, judgement, duration_s)
        except (OSError, sqlite3.OperationalError):
            raise  # the disk's fault, so the series just stays queued
        except Exception as error:  # noqa: BLE001
            # Left at the head of the queue, it would hold up every series behind it.
            self._blame(
                judged, WorkerLostError(f"gave a result that raised {type(error).__name__}")
            )

    def _hand_out(self, worker: Worker) -> float:
        """Give the worker what is due. Returns the seconds until there may be more."""
        with self._store.read() as db:
            head = scoring.queue(db, worker.capacity)
            # Series that were there when a worker died go one at a time, to find which did it.
            room = 1 if any(queued.crashes for queued in head) else worker.capacity
            for queued in head:
                if (wait_s := queued.due_at - time.time()) > 0:
                    return min(wait_s, IDLE_POLL_S)
                is_wanted = queued.series_id not in self._in_hand and len(self._in_hand) < room
                if is_wanted and (due := series.by_id(db, queued.series_id)):
                    worker.submit(due.id, self._job(db, due))
                    self._in_hand[due.id] = due
        return IDLE_POLL_S

    def _start_worker(self) -> float:
        if self._first_start.is_set():
            self._meters.worker_restarts.inc()
            log.warning("Restarting the worker")
        self._worker = worker = Worker(self._config)
        try:
            worker.wait_until_ready()
        except (UserError, WorkerLostError) as error:
            self._worker = None
            cause = str(error) if isinstance(error, UserError) else f"The worker {error}."
            if not self._first_start.is_set():
                self._start_error = UserError(cause)
            elif not self.loop.stopping.is_set():
                log.error("%s", cause)
            return RESTART_PAUSE_S
        finally:
            self._first_start.set()
        log.info("The worker is ready on %s", worker.device)
        return 0

    def _job(self, db: Database, due: Series) -> Job:
        files = self._store.files
        instances = series.instances(db, due.id, with_missed=True)
        paths = tuple((files.image(due.uid, i.uid), i.sop_class_uid) for i in instances)
        offers = offers_for(db, self._store.root, due, collecting=self._config.learning.enabled)
        return Job(paths, files.image_folder(due.uid), due.quiet, offers)

    def _blame(self, due: Series, loss: WorkerLostError) -> None:
        log.error("The worker %s", loss, extra={"series": due.id})
        with self._store.write() as db:
            crashes = scoring.record_crash(db, due.id, time.time())
            earlier = series.judgement(db, due.id)
        if crashes >= MAX_CRASHES:
            reason = f"Scoring was tried {crashes} times; the last time the worker {loss}."
            # With its header, a report on an earlier verdict can be superseded.
            header = earlier.report_header if earlier else None
            self._record(due, Judgement(Verdict(Status.FAILED, reason), report_header=header), 0)

    def _record(self, judged: Series, judgement: Judgement, duration_s: float) -> None:
        now, verdict, acquisition = time.time(), judgement.verdict, judgement.acquisition
        with self._store.write() as db:
            protocol_id = observe(db, judged, verdict, acquisition, judgement.usage, now)
            is_current = scoring.record(
                db,
                judged,
                verdict,
                acquisition,
                deviation.note(db, judged, protocol_id, acquisition, self._config.tolerances),
                judgement.report_header,
                withheld=judgement.withheld,
                now=now,
                # A long series that trickles in gets at most half of the worker's time.
                rest_until=now + duration_s if duration_s > QUICK_JOB_S else 0,
            )
            repeats.link(db, judged.id)
            is_first_on_these_images = not (judged.quiet and judged.status)
            news = _finalise(db)
        if is_current and is_first_on_these_images and judged.origin is Origin.LIVE:
            self._meters.time_to_verdict.observe(now - judged.last_image_at)
        self._announce(news)

    def _announce(self, news: list[tuple[Series, Verdict]]) -> None:
        for final, verdict in news:
            if final.origin is Origin.LIVE:
                self._meters.count_final(final.scanner, verdict)
            detail = f" ({cause})" if (cause := final.finding or final.reason) else ""
            log.info("Final verdict: %s%s", verdict.status, detail, extra={"series": final.id})
        self._on_final()


def _finalise(db: Database) -> list[tuple[Series, Verdict]]:
    finals = scoring.finalise(db)
    return [(final, j.verdict) for final in finals if (j := series.judgement(db, final.id))]
