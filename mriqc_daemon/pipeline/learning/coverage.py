"""Where each protocol stands, for the page, the command and the metrics."""

from dataclasses import dataclass
from enum import StrEnum

from sqlite_utils import Database

from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.records.baseline import State
from mriqc_daemon.store import coverage, protocols, references
from mriqc_daemon.store.protocols import Protocol

HOLDS = {
    AlertKind.FLAG_RATE: "it flagged too many exams",
    AlertKind.SOFTWARE: "the scanner's software changed",
    AlertKind.UNUSABLE: "it cannot be loaded",
}


class Stage(StrEnum):
    SET_ASIDE = "set_aside"
    WAITING = "waiting"
    STOPPED = "stopped"
    LIVE = "live"
    TRAINING = "training"
    COLLECTING = "collecting"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Standing:
    protocol: Protocol
    stage: Stage
    summary: str
    patients: int
    """With a usable reference; counted only while it is learning."""
    needed: int


def standings(db: Database, needed: int) -> list[Standing]:
    counts, numbers = references.patient_counts(db), coverage.current_numbers(db)
    return [
        _standing(protocol, numbers.get(protocol.id, {}), counts.get(protocol.id, 0), needed)
        for protocol in protocols.every(db)
    ]


def _standing(
    protocol: Protocol, numbers: dict[State, int], patients: int, needed: int
) -> Standing:
    stage, summary = _progress(protocol, numbers, patients, needed)
    if live := numbers.get(State.LIVE):
        pending = "" if stage is Stage.STOPPED else f" {summary}"
        if protocol.hold:
            stage, state = Stage.SET_ASIDE, f"set aside: {HOLDS[protocol.hold]}"
        else:
            stage, state = Stage.WAITING if stage is Stage.WAITING else Stage.LIVE, "live"
        summary = f"Version {live} is {state}.{pending}"
    return Standing(protocol, stage, summary, patients, needed)


def _progress(
    protocol: Protocol, numbers: dict[State, int], patients: int, needed: int
) -> tuple[Stage, str]:
    if protocol.ignored:
        return Stage.IGNORED, "Nothing is collected or learnt."
    if State.CANDIDATE in numbers:
        return Stage.WAITING, f"Version {numbers[State.CANDIDATE]} waits for approval."
    if State.TRAINING in numbers:
        return Stage.TRAINING, f"Version {numbers[State.TRAINING]} is being trained."
    if not protocol.learning:
        return Stage.STOPPED, "No baseline, and none is being learnt."
    if protocol.setbacks:
        return Stage.COLLECTING, "The last training fell short; more patients will bring another."
    if patients >= needed:
        return Stage.COLLECTING, f"Collected {patients} patients; training follows."
    return Stage.COLLECTING, f"Collected {patients} of {needed} patients."
