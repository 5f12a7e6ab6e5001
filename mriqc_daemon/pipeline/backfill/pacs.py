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

MAX_FAILED_STUDIES = 10
"""With so many in a row it is the PACS that is at fault, and no one series."""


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
        self._failed_studies = 0

    def fetch_day(self, day: date, progress: Callable[[float], None]) -> bool:
        """True if there is no need to ask for this day again."""
        try:
            studies = self._archive.studies(day)
        except RequestError as error:
            raise UserError(f"Cannot list the studies of {day}: {error}.") from error
        failed_before = self._importer.tally[Outcome.FAILED]
        for done, study_uid in enumerate(studies, 1):
            self._fetch_study(day, study_uid)
            progress(done / len(studies))
        if not studies:  # or the PACS does not trust this AE title yet
            return False
        log.info("Went through the %d studies of %s", len(studies), day)
        return self._importer.tally[Outcome.FAILED] == failed_before and day < date.today()

    def _fetch_study(self, day: date, study_uid: str) -> None:
        try:
            fetched = [self._fetch_series(day, each) for each in self._archive.series(study_uid)]
        except RequestError as error:
            fetched = [self._fail(f"The series of a study of {day} could not be listed: {error}.")]
        if fetched:
            self._failed_studies = 0 if any(fetched) else self._failed_studies + 1
        if self._failed_studies >= MAX_FAILED_STUDIES:
            raise UserError(
                f"Stopped after {MAX_FAILED_STUDIES} studies in a row failed. Mend the cause above,"
                f" or skip them with --to {day - timedelta(1)}."
            )

    def _fetch_series(self, day: date, wanted: PastSeries) -> bool:
        try:
            self._importer.take(wanted.uid, wanted.instances, partial(self._fill, wanted))
        except OSError as error:
            raise UserError(f"Cannot write to the data directory: {error.strerror}.") from error
        except RequestError as error:
            return self._fail(f"A series of {day} could not be fetched: {error}.{self._hint}")
        return True

    def _fill(self, wanted: PastSeries, batch: Batch) -> None:
        time.sleep(max(0, self._next_request_at - time.monotonic()))
        self._next_request_at = time.monotonic() + 60 / self._pacs.series_per_minute
        with self._receiver.filling(batch):
            self._archive.fetch(wanted, self._receiver.store_got)
        if not self._receiver.objects:
            raise RequestError("the PACS reported success, but nothing came")

    def _fail(self, problem: str) -> bool:
        self._importer.tally[Outcome.FAILED] += 1
        log.warning("%s", problem)
        return False

    @property
    def _hint(self) -> str:
        pacs = self._pacs
        if pacs.retrieve is Retrieve.GET:
            return " Some archives give vendors' private objects only by C-MOVE."
        where = f"{self._importer.config.dicom.host} port {pacs.move_port}"
        return f" Can it reach {pacs.move_ae_title} on {where}?"
