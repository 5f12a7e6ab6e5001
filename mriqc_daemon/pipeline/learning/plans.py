"""When a protocol is trained, on what, and what becomes of the result."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from sqlite_utils import Database

from mriqc_daemon.pipeline.learning import watch
from mriqc_daemon.pipeline.learning.collection import HELD_OUT_EVERY, held_out_people
from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.records.baseline import Acceptance, Role, Scope, State, Version
from mriqc_daemon.store import baselines, curation, drift, protocols, references
from mriqc_daemon.store.protocols import Protocol
from mriqc_daemon.store.references import Kept

log = logging.getLogger(__name__)

MAX_SETBACKS = 5
FEWEST_TRAINED = 20
KNOWN_SOFTWARE_SHARE = 0.2
DRIFTED = "It was learnt while its scanner had drifted, and would make that the new normal."


@dataclass(frozen=True)
class Plan:
    version: Version
    kept: tuple[Kept, ...]
    earlier: tuple[Version, ...]
    """Those that have been live, the oldest first."""


@dataclass(frozen=True)
class Outcome:
    label: str
    acceptance: Acceptance
    roles: dict[int, Role]


def next_version(db: Database, patients: int, now: float) -> Version | None:
    """The training that a restart cut short, or else a new one for a protocol that is ready."""
    if unfinished := baselines.in_training(db):
        return unfinished
    protocol_id = ready_protocol(db, patients)
    return baselines.add(db, protocol_id, State.TRAINING, now) if protocol_id else None


def ready_protocol(db: Database, patients: int) -> int | None:
    for protocol_id, count in references.patient_counts(db).items():
        protocol = protocols.by_id(db, protocol_id) if count >= patients else None
        if protocol and _is_ready(protocol, references.usable(db, protocol_id), patients):
            return protocol_id
    return None


def plan(db: Database, version: Version) -> Plan:
    earlier = (each for each in baselines.of_protocol(db, version.protocol_id) if each.live_at)
    return Plan(version, tuple(references.usable(db, version.protocol_id)), tuple(earlier))


def conclude(db: Database, done: Plan, outcome: Outcome | str, now: float) -> None:
    """`outcome` is a sentence if the training failed. A cancelled training changes nothing."""
    version = baselines.by_id(db, done.version.id)
    protocol = version and protocols.by_id(db, version.protocol_id)
    if not (version and protocol):
        return
    if isinstance(outcome, str):
        baselines.set_state(db, version.id, State.FAILED, outcome)
        _set_back(db, protocol, done, outcome, now)
        return
    baselines.describe(db, version.id, outcome.label, outcome.acceptance, outcome.roles)
    baselines.set_scope(db, version.id, scope_of(done.kept))
    if shortcomings := " ".join(outcome.acceptance.shortcomings):
        baselines.set_state(db, version.id, State.REJECTED)
        _set_back(db, protocol, done, shortcomings, now)
        return
    curation.stop_learning(db, protocol.id)
    doubt = DRIFTED if drift.has_drifted(db, protocol.scanner_id) else None
    if doubt or any(each.live_at for each in baselines.of_protocol(db, protocol.id)):
        baselines.retire(db, protocol.id, State.CANDIDATE)
        baselines.set_state(db, version.id, State.CANDIDATE, doubt)
        remarks = filter(None, [doubt, *outcome.acceptance.warnings])
        message = " ".join(["A new baseline is waiting for approval.", *remarks])
        watch.alert(db, protocol, AlertKind.APPROVAL, message, protocol.learn_since, now)
    else:
        baselines.make_live(db, version, "", now)
        log.info("Protocol %d: the baseline %s is live", protocol.id, outcome.label)


def scope_of(kept: Sequence[Kept]) -> Scope:
    software = Counter(each.software for each in kept if each.software)
    least = KNOWN_SOFTWARE_SHARE * software.total()
    return Scope(
        anchors=tuple(sorted({each.anchor_id for each in kept})),
        software=tuple(name for name, count in software.items() if count >= least),
        slices=median_low(each.slices for each in kept),
        learnt_until=max(each.taken_at for each in kept),
    )


def _is_ready(protocol: Protocol, kept: Sequence[Kept], patients: int) -> bool:
    """After a setback, only new patients can give another result."""
    held_out = held_out_people(kept)
    newcomers = {each.person for each in kept if each.series_id > protocol.tried_until}
    return (
        len(held_out) >= patients // (HELD_OUT_EVERY + 1)
        and len({each.person for each in kept} - held_out) >= FEWEST_TRAINED
        and len(newcomers) >= patients // 4
    )


def _set_back(db: Database, protocol: Protocol, done: Plan, cause: str, now: float) -> None:
    curation.note_setback(db, protocol.id, max((each.series_id for each in done.kept), default=0))
    log.warning("Protocol %d: version %d is of no use. %s", protocol.id, done.version.number, cause)
    if protocol.setbacks + 1 >= MAX_SETBACKS:
        curation.stop_learning(db, protocol.id)
        message = f"Learning has stopped after {MAX_SETBACKS} attempts. The last: {cause}"
        watch.alert(db, protocol, AlertKind.TRAINING, message, protocol.learn_since, now)
