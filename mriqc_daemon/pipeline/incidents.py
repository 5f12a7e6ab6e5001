"""Recent trouble with senders, kept so that one that keeps trying does not flood the log."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from mriqc_daemon.dicom.listener import Peer

log = logging.getLogger(__name__)

MAX_KEPT = 100
LOG_INTERVAL_S = 60


@dataclass(frozen=True)
class Incident:
    peer: Peer
    what: str
    count: int = 0
    last_at: float = 0
    logged_at: float = 0


class Incidents:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[tuple[Peer, str], Incident] = {}

    def note(self, peer: Peer, what: str) -> None:
        now = time.time()
        with self._lock:
            incident = self._kept.pop((peer, what), Incident(peer, what))
            incident = replace(incident, count=incident.count + 1, last_at=now)
            if now - incident.logged_at > LOG_INTERVAL_S:
                incident = replace(incident, logged_at=now)
                times = f" ({incident.count} times so far)" if incident.count > 1 else ""
                log.warning("Sender %s: %s%s", peer, what, times)
            self._kept[peer, what] = incident
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]

    def recent(self) -> list[Incident]:
        """The latest first."""
        with self._lock:
            return list(reversed(self._kept.values()))
