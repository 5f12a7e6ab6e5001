"""Past series from a PACS, a day at a time and the latest day first."""

import logging
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from mriqc_daemon.config.trends import Pacs, Retrieve
from mriqc_daemon.dicom.retrieve import Archive, PastSeries, RequestError
from mriqc_daemon.pipeline.backfill.importer import Batch, Importer, Outcome
from mriqc_daemon.pipeline.backfill.receiver import PastReceiver, receiving
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import backfill

log = logging.getLogger(__name__)

MAX_FAILURES_IN_A_ROW = 10
"""Then it is the PACS that is at fault, and no one series."""


def fetch_days(
    importer: Importer, pacs: Pacs, first: date, last: date, progress: Callable[[float], None]
) -> None:
    store, days = importer.store, (last - first).days + 1
    with store.read() as db:
        finished = backfill.finished_days(db, pacs.ae_title)
    with receiving(importer.config, pacs, store.root) as receiver:
        fetcher = Fetcher(importer, pacs, receiver)
        for done in range(days):
            day = last - timedelta(done)
            if day not in finished and fetcher.fetch_day(
                day, partial(_within, progress, done, days)
            ):
                with store.write() as db:
                    backfill.finish_day(db, pacs.ae_title, day)
            progress((done + 1) / days)


def _within(progress: Callable[[float], None], done: int, days: int, share: float) -> None:
    progress((done + share) / days)


class Fetcher:
    def __init__(self, importer: Importer, pacs: Pacs, receiver: PastReceiver) -> None:
        self._importer = importer
        self._pacs = pacs
        self._receiver = receiver
        self._archive = Archive(importer.config.dicom.ae_title, pacs)
        self._next_request_at = 0.0
        self._failures_in_a_row = 0

    def fetch_day(self, day: date, progress: Callable[[float], None]) -> bool:
        """True if there is no need to ask for this day again."""
        try:
            studies = self._archive.studies(day)
        except RequestError as error:
            raise UserError(f"Cannot list the studies of {day}: {error}.") from error
        failed_before = self._importer.tally[Outcome.FAILED]
        for done, study_uid in enumerate(studies, 1):
            self._attempt(day, partial(self._fetch_study, day, study_uid))
            progress(done / len(studies))
        # A PACS may also answer with nothing because it does not trust this AE title yet.
        is_whole = bool(studies) and self._importer.tally[Outcome.FAILED] == failed_before
        return is_whole and day < date.today()

    def _fetch_study(self, day: date, study_uid: str) -> None:
        for wanted in self._archive.series(study_uid):
            fill = partial(self._fill, wanted)
            self._attempt(day, partial(self._importer.take, wanted.uid, wanted.instances, fill))

    def _fill(self, wanted: PastSeries, batch: Batch) -> None:
        time.sleep(max(0, self._next_request_at - time.monotonic()))
        self._next_request_at = time.monotonic() + 60 / self._pacs.series_per_minute
        with self._receiver.filling(batch):
            self._archive.fetch(wanted, self._receiver.store_got)
        if not self._receiver.objects:
            raise RequestError("the PACS reported success, but nothing came")
        self._failures_in_a_row = 0

    def _attempt(self, day: date, request: Callable[[], None]) -> None:
        try:
            request()
        except OSError as error:
            raise UserError(f"Cannot write to the data directory: {error.strerror}.") from error
        except RequestError as error:
            self._importer.tally[Outcome.FAILED] += 1
            self._failures_in_a_row += 1
            problem = f"A series of {day} could not be fetched: {error}.{self._hint}"
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise UserError(
                    f"Stopped after {MAX_FAILURES_IN_A_ROW} failures. {problem}"
                ) from error
            log.warning("%s", problem)

    @property
    def _hint(self) -> str:
        pacs = self._pacs
        if pacs.retrieve is Retrieve.GET:
            return ""
        where = f"{self._importer.config.dicom.host} port {pacs.move_port}"
        return f" Can it reach {pacs.move_ae_title} on {where}?"
