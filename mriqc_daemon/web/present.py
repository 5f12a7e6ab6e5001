"""What is happening at each scanner now: whose exam it is, and which flags deserve a sound."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from sqlite_utils import Database

from mriqc_daemon.store import worklist
from mriqc_daemon.store.worklist import Arrival, Item
from mriqc_daemon.web.states import state_of

CURRENT_S = 3600
RING_S = 900
DAY_S = 86400
MAX_CLOCK_ERROR_S = 14 * 3600
MAX_DELAY_S = 3600


@dataclass(frozen=True)
class Present:
    exams: tuple[int, ...]
    """The latest series of each scanner's current exam."""
    flags: tuple[int, ...]
    """The series just acquired that ask for an answer."""
    rings: tuple[tuple[str, str], ...]
    """A key for each of those and one for its acquisition. A page rings if both are new to it."""


def present(db: Database, scanner_id: int | None) -> Present:
    now = time.time()
    busy = [
        key
        for key, last_image_at in worklist.last_images(db).items()
        if scanner_id in (None, key) and now - last_image_at < CURRENT_S
    ]
    fresh = [_just_acquired(worklist.arrivals(db, key), now) for key in busy]
    recent = (one.id for arrived in fresh for one in arrived if now - one.last_image_at < RING_S)
    flags = [item for item in worklist.items(db, recent) if state_of(item).asks]
    return Present(
        exams=tuple(sorted((arrived[0].id for arrived in fresh if arrived), reverse=True)),
        flags=tuple(item.series.id for item in flags),
        rings=tuple(map(_keys, flags)),
    )


def _just_acquired(arrivals: list[Arrival], now: float) -> list[Arrival]:
    """Without those sent again from the scanner's archive.

    Its clock may be hours out, or in another zone, so a delay counts from its shortest one.
    """
    delays = [(arrival, _delay_s(arrival)) for arrival in arrivals]
    plausible = [d for _, d in delays if d is not None and abs(d) < MAX_CLOCK_ERROR_S]
    longest = max(min(plausible, default=0), 0) + MAX_DELAY_S
    return [
        arrival
        for arrival, delay in delays
        if now - arrival.at < CURRENT_S and (delay is None or delay < longest)
    ]


def _delay_s(arrival: Arrival) -> float | None:
    """From acquisition to arrival. A date alone tells only when it is days past."""
    with suppress(ValueError, OverflowError):
        if arrival.acquired_at:
            return arrival.at - arrival.acquired_at.timestamp()
        delay_s = arrival.at - datetime.strptime(arrival.study_date, "%Y%m%d").timestamp()
        return delay_s if delay_s > DAY_S + MAX_CLOCK_ERROR_S else None
    return None


def _keys(item: Item) -> tuple[str, str]:
    """Echoes, Dixon parts and filtered copies are series of their own, but one acquisition.

    That alone will not do, since a series' time can change as more of its slices come.
    """
    how, own = item.acquisition, _digest(item.series.uid)
    shared = (item.series.study.uid, how.acquired_at, how.repetition_time_ms, how.sequence)
    return own, _digest(shared) if how.acquired_at else own


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]
