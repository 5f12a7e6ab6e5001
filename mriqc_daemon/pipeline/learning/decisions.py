"""What a physicist can do, from a page or a command. Each raises UserError if it cannot be done."""

import time
from dataclasses import dataclass, replace
from datetime import date, datetime

from sqlite_utils import Database

from mriqc_daemon.pipeline.learning.collection import discard
from mriqc_daemon.records.alert import Alert, AlertKind
from mriqc_daemon.records.baseline import State, Version
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import alerts, baselines, curation, protocols, references
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.protocols import Protocol

LONGEST_NAME = 80


def find_protocol(db: Database, protocol_id: int) -> Protocol:
    if protocol := protocols.by_id(db, protocol_id):
        return protocol
    raise UserError(f"There is no protocol {protocol_id}.")


def find_version(db: Database, protocol_id: int, number: int | None) -> Version:
    """With no number: the one waiting for approval, or else the live one, or else the latest."""
    versions = baselines.of_protocol(db, find_protocol(db, protocol_id).id)
    if fitting := [version for version in versions if number in (None, version.number)]:
        return max(
            fitting, key=lambda v: (v.state is State.CANDIDATE, v.state is State.LIVE, v.number)
        )
    what = "baseline yet" if number is None else f"version {number}"
    raise UserError(f"Protocol {protocol_id} has no {what}.")


@dataclass
class Physicist:
    """Acts within one write transaction."""

    store: Store
    db: Database
    who: str
    deed: tuple[str, str] = ("", "")
    """What was done, and to what, for the audit log."""

    def name(self, protocol_id: int, name: str) -> None:
        """An empty name brings the description back."""
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME or not name.isprintable():
            raise UserError(f"A name has at most {LONGEST_NAME} printable characters.")
        curation.rename(self.db, find_protocol(self.db, protocol_id).id, name)
        self.deed = "Named a protocol", f"protocol {protocol_id}"

    def merge(self, source_id: int, target_id: int) -> None:
        """The target's baseline does not judge the newcomers; one that knows both is learnt."""
        source, target = (find_protocol(self.db, each) for each in (source_id, target_id))
        if source.id == target.id or source.scanner_id != target.scanner_id:
            raise UserError("Only two different protocols of one scanner can be merged.")
        baselines.cancel_training(self.db, source.id)
        curation.merge(self.db, source.id, target.id)
        if target.ignored:
            discard(self.db, self.store, references.of_protocol(self.db, target.id))
        self._learn(target.id, target.learn_since)
        self.deed = "Merged protocols", f"{source_id} into {target_id}"

    def split(self, protocol_id: int, part_key: str) -> int:
        """Returns the new protocol's ID."""
        protocol = find_protocol(self.db, protocol_id)
        parts = {part.key: part for part in curation.parts(self.db, protocol_id)}
        if part_key not in parts:
            raise UserError(f"Protocol {protocol_id} has no part {part_key!r}.")
        if len(parts) == 1:
            raise UserError("All of its series have one name and thickness: nothing to split off.")
        new_id = curation.split(self.db, protocol, parts[part_key])
        remaining = curation.anchor_ids(self.db, protocol_id)
        for version in baselines.of_protocol(self.db, protocol_id):
            anchors = tuple(each for each in version.scope.anchors if each in remaining)
            baselines.set_scope(self.db, version.id, replace(version.scope, anchors=anchors))
        self._learn(protocol_id, protocol.learn_since)
        self.deed = "Split a protocol", f"{new_id} from {protocol_id}"
        return new_id

    def ignore(self, protocol_id: int, ignored: bool) -> None:
        """The shipped model still judges an ignored protocol's series."""
        self.deed = (
            "Ignored a protocol" if ignored else "Stopped ignoring",
            f"protocol {protocol_id}",
        )
        if find_protocol(self.db, protocol_id).ignored == ignored:
            return
        curation.set_ignored(self.db, protocol_id, ignored)
        if ignored:
            self._settle(protocol_id)
            baselines.retire(self.db, protocol_id, State.LIVE)
            discard(self.db, self.store, references.of_protocol(self.db, protocol_id))

    def relearn(self, protocol_id: int, since: float) -> None:
        """A baseline that was set aside stays so until its replacement is approved."""
        self._require_heeded(protocol_id)
        self._settle(protocol_id)
        self._learn(protocol_id, since)
        self.deed = "Asked for a new baseline", f"protocol {protocol_id}{_from(since)}"

    def relearn_from_day(self, protocol_id: int, day: datetime | None) -> None:
        """With no day, from all the references that are kept."""
        if day and not datetime(1980, 1, 1) <= day <= datetime.now():
            raise UserError("The date must lie between 1980 and today.")
        self.relearn(protocol_id, day.timestamp() if day else 0)

    def approve(self, protocol_id: int, number: int | None) -> None:
        version = find_version(self.db, protocol_id, number)
        self._require_heeded(protocol_id)
        if not version.can_go_live or (number is None and version.state is not State.CANDIDATE):
            hint = " Give its number to approve it anyway." * version.can_go_live
            raise UserError(f"Version {version.number} is {version.state}, not waiting.{hint}")
        self._settle(protocol_id)
        baselines.make_live(self.db, version, self.who, time.time())
        self.deed = "Made a baseline live", f"protocol {protocol_id}, version {version.number}"

    def roll_back(self, protocol_id: int) -> None:
        """To the version that was live before, or to the shipped model if none was."""
        live_id = find_protocol(self.db, protocol_id).baseline_id
        if live_id is None:
            raise UserError(f"Protocol {protocol_id} has no live baseline.")
        versions = baselines.of_protocol(self.db, protocol_id)
        if earlier := [version for version in versions if version.live_at and version.id < live_id]:
            self.approve(protocol_id, earlier[-1].number)
        else:
            self._settle(protocol_id)
            baselines.retire(self.db, protocol_id, State.LIVE)
        goal = f"version {earlier[-1].number}" if earlier else "the shipped model"
        self.deed = "Rolled a baseline back", f"protocol {protocol_id}, to {goal}"

    def relearn_after(self, alert_id: int) -> None:
        """Relearn, from the alert's date, each protocol it concerns."""
        alert = self._close(alert_id)
        concerned = {version.protocol_id for version in self._concerned(alert)}
        if alert.protocol_id:
            concerned = {alert.protocol_id}
        for protocol_id in concerned:
            self.relearn(protocol_id, alert.since)
        which = ", ".join(map(str, sorted(concerned))) or "none"
        self.deed = "Asked for new baselines", f"protocols {which}{_from(alert.since)}"

    def dismiss(self, alert_id: int) -> None:
        """What it set aside judges again if it can; a baseline that waits is turned down."""
        alert = self._close(alert_id)
        about = "protocol" if alert.protocol_id else "scanner"
        which = alert.protocol_id or alert.scanner_id
        self.deed = "Dismissed an alert", f"{alert.kind.replace('_', ' ')}, {about} {which}"
        if alert.kind is AlertKind.APPROVAL and alert.protocol_id:
            baselines.retire(self.db, alert.protocol_id, State.CANDIDATE)
        for version in self._concerned(alert):
            if version.hold is alert.kind is not AlertKind.UNUSABLE:
                baselines.set_hold(self.db, version.id, None)
            if alert.kind is AlertKind.SOFTWARE:
                software = (*version.scope.software, alert.subject)
                baselines.set_scope(self.db, version.id, replace(version.scope, software=software))

    def _close(self, alert_id: int) -> Alert:
        for alert in alerts.open_alerts(self.db):
            if alert.id == alert_id:
                alerts.close(self.db, alert_id)
                return alert
        raise UserError(f"There is no open alert {alert_id}.")

    def _concerned(self, alert: Alert) -> list[Version]:
        live = baselines.live_on(self.db, alert.scanner_id)
        if alert.kind is AlertKind.SOFTWARE:
            return [version for version in live if not version.scope.knows(alert.subject)]
        return [version for version in live if alert.protocol_id in (None, version.protocol_id)]

    def _require_heeded(self, protocol_id: int) -> None:
        if find_protocol(self.db, protocol_id).ignored:
            raise UserError(f"Protocol {protocol_id} is ignored; stop ignoring it first.")

    def _settle(self, protocol_id: int) -> None:
        """A decision about a protocol ends all that was pending for it."""
        baselines.cancel_training(self.db, protocol_id)
        baselines.retire(self.db, protocol_id, State.CANDIDATE)
        curation.stop_learning(self.db, protocol_id)
        for alert in alerts.open_alerts(self.db):
            if alert.protocol_id == protocol_id:
                alerts.close(self.db, alert.id)

    def _learn(self, protocol_id: int, since: float) -> None:
        baselines.cancel_training(self.db, protocol_id)
        curation.start_learning(self.db, protocol_id, since)


def _from(since: float) -> str:
    return f", from {date.fromtimestamp(since)}" if since else ""
