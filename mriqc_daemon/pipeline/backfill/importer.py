"""Hands past series to the node one whole series at a time, whenever it has room for them."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum

from mriqc_daemon.config import Config
from mriqc_daemon.dicom.limits import MIB
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import arrivals, backfill, series
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.files import write_durably

log = logging.getLogger(__name__)

MAX_IN_FLIGHT = 8
"""Series whose images are on the node's disk at one time."""
MAX_INSTANCES = 2000
MAX_SERIES_BYTES = 1024 * MIB
POLL_S = 0.2
SOURCE = "backfill"


class Outcome(StrEnum):
    IMPORTED = "imported"
    KNOWN = "already known"
    NO_IMAGES = "without MR images"
    TOO_LARGE = "too large"
    FAILED = "failed"


class TooLargeError(Exception):
    """Such a series would hold up live ones, and is never a protocol worth a baseline."""


class Batch:
    """The files of one series, of which the node knows nothing until all are on disk."""

    def __init__(self, store: Store, series_uid: str) -> None:
        self._files = store.files
        self._bytes = 0
        self.series_uid = series_uid
        self.envelopes: dict[str, Envelope] = {}

    def add(self, envelope: Envelope, size: int, pieces: Iterable[bytes]) -> None:
        self._bytes += size
        if self._bytes > MAX_SERIES_BYTES or len(self.envelopes) >= MAX_INSTANCES:
            raise TooLargeError
        write_durably(self._files.image(self.series_uid, envelope.sop_instance_uid), pieces)
        self.envelopes[envelope.sop_instance_uid] = envelope


class Importer:
    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        self.store = store
        self.tally: Counter[Outcome] = Counter()
        self._require_node()

    def take(self, series_uid: str, instances: int | None, fill: Callable[[Batch], None]) -> None:
        """`fill` brings the series, or raises: then nothing of it is kept."""
        if self._knows(series_uid):
            outcome = Outcome.KNOWN
        elif (instances or 0) > MAX_INSTANCES:
            outcome = Outcome.TOO_LARGE
        else:
            self._wait_until(self._has_room)
            outcome = self._import(Batch(self.store, series_uid), fill)
        self.tally[outcome] += 1

    def finish(self) -> None:
        """Wait until the node has learnt from the last series, and its images are gone."""
        log.info("Waiting for the node to finish")
        self._wait_until(lambda: not self._in_flight())

    def _import(self, batch: Batch, fill: Callable[[Batch], None]) -> Outcome:
        try:
            fill(batch)
            return self._index(batch) if batch.envelopes else Outcome.NO_IMAGES
        except TooLargeError:
            return Outcome.TOO_LARGE
        finally:
            if not self._knows(batch.series_uid):
                self.store.files.remove_images(batch.series_uid)

    def _index(self, batch: Batch) -> Outcome:
        first, now = next(iter(batch.envelopes.values())), time.time()
        origin = Origin.PHANTOM if self.config.phantoms.matches(first.patient) else Origin.BACKFILL
        with self.store.write() as db:
            if arrivals.look_up(db, first):  # a sender got there first, so it is live
                return Outcome.KNOWN
            arrivals.add_past_series(db, batch.envelopes.values(), SOURCE, origin, now)
        return Outcome.IMPORTED

    def _knows(self, series_uid: str) -> bool:
        with self.store.read() as db:
            return series.by_uid(db, series_uid) is not None

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while True:
            self._let_images_go()
            if condition():
                return
            self._pause()

    def _pause(self) -> None:
        self._require_node()
        time.sleep(POLL_S)

    def _has_room(self) -> bool:
        in_flight = self._in_flight()
        needed = self.config.storage.min_free_mb * MIB + 2 * MAX_SERIES_BYTES
        if self.store.files.free_bytes() < needed:
            if not in_flight:
                raise UserError(
                    f"Backfill needs {needed // MIB} MB of free disk, to leave room for live scans."
                )
            return False
        with self.store.read() as db:
            return in_flight < MAX_IN_FLIGHT and not backfill.is_live_work_waiting(db)

    def _in_flight(self) -> int:
        with self.store.read() as db:
            return backfill.count_with_images(db)

    def _let_images_go(self) -> None:
        with self.store.read() as db:
            done = backfill.learnt_from(db)
        for series_id, series_uid in done:
            # Within the transaction, lest a sender's new copy of the series lose its files.
            with self.store.write() as db:
                if backfill.purge(db, series_id):
                    self.store.files.remove_images(series_uid)

    def _require_node(self) -> None:
        if not backfill.is_node_running(self.store.root):
            raise UserError(
                "Backfill needs a running node to score what it brings: start `serve` on "
                f"{self.store.root}, then run this again. Nothing is fetched twice."
            )
