"""Images that were sent but not kept, without which their series must not pass."""

import threading
import time
from collections import deque

from mriqc_daemon.records.identity import Envelope
from mriqc_daemon.store import arrivals
from mriqc_daemon.store.directory import Store

MAX_WAITING = 10_000


class Missed:
    """One waits here while the index cannot be written, or has no other image of its series."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: deque[Envelope] = deque(maxlen=MAX_WAITING)

    def note(self, envelope: Envelope) -> None:
        with self._lock:
            self._waiting.append(envelope)

    def index(self) -> None:
        """Raises sqlite3.Error if the index cannot be written, and then forgets nothing."""
        with self._lock:
            series_uids = {envelope.series_instance_uid for envelope in self._waiting}
            if not series_uids:
                return
            with self._store.read() as db:
                ids = arrivals.ids_of_receivable(db, series_uids)
            if not ids:
                return
            with self._store.write() as db:
                for envelope in self._waiting:
                    if series_id := ids.get(envelope.series_instance_uid):
                        arrivals.add_missed(db, series_id, envelope, time.time())
            rest = (each for each in self._waiting if each.series_instance_uid not in ids)
            self._waiting = deque(rest, MAX_WAITING)
