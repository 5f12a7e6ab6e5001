"""Delivers one destination's outbox. Each has its own thread, so that none delays another."""

import logging
import struct
import time
from contextlib import suppress

from pydicom import dcmread
from pydicom.dataset import Dataset
from pydicom.errors import BytesLengthException, InvalidDicomError

from mriqc_daemon.config.network import Destination
from mriqc_daemon.dicom.sender import Answer, Outcome, UnreachableError, associated, send
from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.pipeline.meters import Meters
from mriqc_daemon.store import outbox
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.outbox import Delivery

log = logging.getLogger(__name__)

BATCH = 50
IDLE_POLL_S = 1.0
MAX_BACK_OFF_S = 60
MAX_TRIES_NOT_UNDERSTOOD = 4
UNREADABLE = (FileNotFoundError, InvalidDicomError, BytesLengthException, EOFError, struct.error)


class Courier:
    def __init__(self, ae_title: str, destination: Destination, store: Store, meters: Meters):
        self.destination = destination
        self._ae_title = ae_title
        self._store = store
        self._meters = meters
        self._failures = 0
        self._retry_at = 0.0
        self.problem: str | None = None
        """Why the destination could not be reached, the last time it was tried."""
        self.loop = Loop(f"courier to {destination.label}", self._step)
        if destination.tls:
            destination.tls.context()  # a bad file is an error now, and not at the first report

    def _step(self) -> float:
        if time.monotonic() < self._retry_at:
            return self._retry_at - time.monotonic()
        with self._store.read() as db:
            due = outbox.due(db, self.destination.label, time.time(), BATCH)
        loaded = [(delivery, file) for delivery in due if (file := self._load(delivery))]
        if not loaded:
            return IDLE_POLL_S
        try:
            self._deliver(loaded)
        except UnreachableError as error:
            self._meters.send_failures.labels(self.destination.label).inc()
            if self.problem != str(error):
                log.warning("Reports to %s must wait: %s", self.destination.label, error)
            self.problem = str(error)
            self._retry_at = time.monotonic() + back_off_s(self._failures)
            self._failures += 1
        else:
            self.problem, self._failures = None, 0
        return 0

    def _load(self, delivery: Delivery) -> Dataset | None:
        locate = self._store.files.capture if delivery.capture else self._store.files.report
        with suppress(*UNREADABLE):
            file = dcmread(locate(delivery.series_uid, delivery.report_number))
            if "ContentSequence" in file or "PixelData" in file:  # or else it is cut short
                return file
        self._record(delivery, Answer(Outcome.REFUSED, "its file is missing or damaged"))
        return None

    def _deliver(self, loaded: list[tuple[Delivery, Dataset]]) -> None:
        sop_classes = {file.SOPClassUID for _, file in loaded}
        with associated(self._ae_title, self.destination, sop_classes) as association:
            for delivery, file in loaded:
                with self._store.write() as db:
                    still_owed = outbox.offer(db, delivery.id)
                if still_owed:
                    self._record(delivery, send(association, file))
                if self.loop.stopping.is_set() or not association.is_established:
                    return

    def _record(self, delivery: Delivery, answer: Answer) -> None:
        label, about = self.destination.label, {"series": delivery.series_id}
        report = f"{delivery.title} to {label}"
        if answer.outcome is Outcome.DELIVERED:
            with self._store.write() as db:
                outbox.mark_delivered(db, delivery.id)
            self._meters.reports.labels(label).inc()
            warning = f", though {answer.problem}" if answer.problem else ""
            log.info("%s was delivered%s", report, warning, extra=about)
            return
        for_good = answer.outcome is Outcome.REFUSED or (
            answer.outcome is Outcome.NOT_UNDERSTOOD
            and delivery.refusals + 1 >= MAX_TRIES_NOT_UNDERSTOOD
        )
        retry_at = None if for_good else time.time() + back_off_s(delivery.refusals)
        with self._store.write() as db:
            outbox.mark_refused(db, delivery.id, answer.problem, retry_at)
        self._meters.send_failures.labels(label).inc()
        if for_good:
            log.error("%s is undeliverable: %s", report, answer.problem, extra=about)
        elif answer.problem != delivery.problem:
            log.warning("%s must wait: %s", report, answer.problem, extra=about)


def back_off_s(failures: int) -> float:
    return min(2.0 ** min(failures, 16), MAX_BACK_OFF_S)
