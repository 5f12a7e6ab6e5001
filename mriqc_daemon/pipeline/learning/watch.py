"""Sets a live baseline aside when it cannot be trusted, and tells the physicist once."""

import logging
from math import comb

from sqlite_utils import Database

from mriqc_daemon.records.alert import Alert, AlertKind
from mriqc_daemon.records.baseline import State, Version
from mriqc_daemon.store import alerts, baselines, curation, protocols
from mriqc_daemon.store.protocols import Protocol

log = logging.getLogger(__name__)

WATCHED_EXAMS = 60
FEWEST_FLAGS = 10
ALLOWANCE = 5
"""Times the false-alarm budget, since real faults are flagged too and not always answered."""
SIGNIFICANCE = 1e-3
MEANWHILE = "Meanwhile the shipped model judges."


def check_flag_rate(db: Database, protocol: Protocol, budget: float, now: float) -> None:
    if not (version := _trusted(db, protocol)):
        return
    exams = baselines.recent_exams(db, version, WATCHED_EXAMS)
    if count := excessive_run([flagged for _, flagged in exams], budget):
        flags = sum(flagged for _, flagged in exams[:count])
        baselines.set_hold(db, version.id, AlertKind.FLAG_RATE)
        message = (
            f"Its baseline flagged {flags} of the last {count} exams, against a budget of "
            f"{budget:.0%}. {MEANWHILE}"
        )
        alert(db, protocol, AlertKind.FLAG_RATE, message, exams[count - 1][0], now)


def excessive_run(flags: list[bool], budget: float) -> int:
    """Given the latest first: the length of the least likely run, or 0 if none is unlikely."""
    rate = min(ALLOWANCE * budget, 0.5)
    chances = {
        n: sum(comb(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(hits, n + 1))
        for n in range(1, len(flags) + 1)
        if (hits := sum(flags[:n])) >= FEWEST_FLAGS
    }
    unlikely = (n for n, chance in chances.items() if chance < SIGNIFICANCE)
    return min(unlikely, key=chances.__getitem__, default=0)


def check_software(
    db: Database, protocol_id: int, software: str, taken_at: float, now: float
) -> None:
    """An upgrade concerns all of a scanner's baselines, and gives one alert."""
    protocol = protocols.by_id(db, protocol_id)
    version = protocol and _trusted(db, protocol)
    if not (protocol and version) or version.scope.knows(software):
        return
    if taken_at < version.scope.learnt_until:  # an old series, sent again
        return
    for each in baselines.live_on(db, protocol.scanner_id):
        if not (each.hold or each.scope.knows(software)):
            baselines.set_hold(db, each.id, AlertKind.SOFTWARE)
    message = f"The software is now {software}, which its baselines have not seen. {MEANWHILE}"
    _raise(db, Alert(AlertKind.SOFTWARE, protocol.scanner_id, software, message, taken_at, now))


def note_unusable(db: Database, baseline_id: int, cause: str, now: float) -> None:
    """Nothing is wrong with the scanner, so a replacement is learnt unasked."""
    version = baselines.by_id(db, baseline_id)
    protocol = version and protocols.by_id(db, version.protocol_id)
    if version and protocol and version.state is State.LIVE and not version.hold:
        baselines.set_hold(db, version.id, AlertKind.UNUSABLE)
        curation.start_learning(db, protocol.id, protocol.learn_since)
        message = f"{cause} A replacement is being learnt. {MEANWHILE}"
        alert(db, protocol, AlertKind.UNUSABLE, message, protocol.learn_since, now)


def alert(
    db: Database, protocol: Protocol, kind: AlertKind, message: str, since: float, now: float
) -> None:
    _raise(db, Alert(kind, protocol.scanner_id, str(protocol.id), message, since, now, protocol.id))


def _raise(db: Database, new: Alert) -> None:
    if alerts.raise_once(db, new):
        about = f"Protocol {new.protocol_id}" if new.protocol_id else f"Scanner {new.scanner_id}"
        log.warning("%s: %s", about, new.message)


def _trusted(db: Database, protocol: Protocol) -> Version | None:
    if protocol.baseline_id is None or protocol.hold:
        return None
    return baselines.by_id(db, protocol.baseline_id)
