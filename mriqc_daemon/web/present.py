"""What is happening at each scanner now: whose exam it is, and which flags deserve a sound."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from sqlite_utils import Database

from mriqc_daemon.store import series, worklist
from mriqc_daemon.store.worklist import Item
from mriqc_daemon.web.states import state_of

CURRENT_S = 3600
RING_S = 900
LATEST_SERIES = 60
MAX_CLOCK_ERROR_S = 14 * 3600
MAX_DELAY_S = 3600


@dataclass(frozen=True)
class Present:
    exams: tuple[int, ...]
    """The latest series of each scanner's current exam."""
    flags: tuple[int, ...]
    """The series just acquired that ask for an answer."""
    rings: tuple[str, ...]
    """One key for each acquisition with a new flag. A page rings once for a key."""


def present(db: Database, scanner_id: int | None) -> Present:
    now = time.time()
    busy = [
        key
        for key, (_, last_image_at) in series.scanners(db).items()
        if scanner_id in (None, key) and now - last_image_at < CURRENT_S
    ]
    fresh = [_just_acquired(worklist.arrivals(db, key, LATEST_SERIES), now) for key in busy]
    recent = (key for arrived in fresh for key, at in arrived.items() if now - at < RING_S)
    flags = [item for item in worklist.items(db, recent) if state_of(item).asks]
    return Present(
        exams=tuple(sorted((next(iter(arrived)) for arrived in fresh if arrived), reverse=True)),
        flags=tuple(item.series.id for item in flags),
        rings=tuple(sorted(set(map(_acquisition_key, flags)))),
    )


def _just_acquired(
    arrivals: Iterable[tuple[int, float, datetime | None]], now: float
) -> dict[int, float]:
    """When each came, without those sent again from the scanner's archive.

    Its clock may be hours out, or in another zone, so a delay counts from its shortest one.
    """
    delays = {key: (at, _delay_s(at, acquired)) for key, at, acquired in arrivals}
    plausible = [d for _, d in delays.values() if d is not None and abs(d) < MAX_CLOCK_ERROR_S]
    longest = min(plausible, default=0) + MAX_DELAY_S
    return {
        key: at
        for key, (at, delay) in delays.items()
        if now - at < CURRENT_S and (delay is None or delay < max(longest, MAX_DELAY_S))
    }


def _delay_s(arrived_at: float, acquired: datetime | None) -> float | None:
    with suppress(ValueError, OverflowError):  # the year 1
        return arrived_at - acquired.timestamp() if acquired else None
    return None


def _acquisition_key(item: Item) -> str:
    """Echoes, Dixon parts and filtered copies come as series of their own, but share this."""
    how = item.acquisition
    shared = (item.series.study.uid, how.acquired_at, how.repetition_time_ms, how.sequence)
    return sha256(repr(shared if how.acquired_at else item.series.uid).encode()).hexdigest()[:16]
