"""What the node tells its worker about baselines, and what it makes of the answer."""

from dataclasses import dataclass, field
from pathlib import Path

from sqlite_utils import Database

from mriqc_daemon.pipeline.learning import watch
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.baseline import Scope
from mriqc_daemon.records.protocol import Signature, nearest
from mriqc_daemon.records.series import Origin, Series
from mriqc_daemon.records.verdict import Verdict
from mriqc_daemon.store import baselines, protocols


@dataclass(frozen=True)
class Offer:
    baseline_id: int
    folder: Path
    scope: Scope


@dataclass(frozen=True)
class Offers:
    """Only the worker reads the images, so it gets all of a scanner's baselines to pick from."""

    anchors: dict[int, Signature] = field(default_factory=dict)
    by_anchor: dict[int, Offer] = field(default_factory=dict)
    wants_reference: bool = False

    def pick(self, signature: Signature) -> Offer | None:
        return self.by_anchor.get(nearest(signature, self.anchors) or 0)


@dataclass(frozen=True)
class Usage:
    """What became of the offers."""

    baseline_id: int | None = None
    """The one that judged."""
    unusable: tuple[int, str] | None = None
    """One that would not load, and why."""


def offers_for(db: Database, root: Path, due: Series, *, collecting: bool) -> Offers:
    if due.origin is Origin.PHANTOM:
        return Offers()
    by_anchor = {
        anchor_id: Offer(version.id, Folders(root).baseline(version.id), version.scope)
        for version in baselines.live_on(db, due.scanner_id)
        if not version.hold
        for anchor_id in version.scope.anchors
    }
    anchors = protocols.anchors(db, due.scanner_id) if by_anchor else {}
    return Offers(anchors, by_anchor, collecting)


def observe(
    db: Database,
    judged: Series,
    verdict: Verdict,
    acquisition: Acquisition,
    usage: Usage | None,
    now: float,
) -> int | None:
    """File a judged series under its protocol, and return that one's ID."""
    if usage is None:
        protocols.unlink(db, judged.id)
        return None
    protocol_id = protocols.link(db, judged, verdict, acquisition, usage.baseline_id)
    if usage.unusable:
        watch.note_unusable(db, *usage.unusable, now)
    if protocol_id and judged.origin is Origin.LIVE:
        taken_at = protocols.taken_at(judged, acquisition)
        watch.check_software(db, protocol_id, acquisition.software_version, taken_at, now)
    return protocol_id
