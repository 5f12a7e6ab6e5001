"""What becomes of each object that the listener receives."""

import errno
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sqlite_utils import Database

from mriqc_daemon.config.trends import Phantoms
from mriqc_daemon.dicom import limits
from mriqc_daemon.dicom.admission import Refusal
from mriqc_daemon.dicom.classes import MR_CLASSES
from mriqc_daemon.dicom.listener import Peer
from mriqc_daemon.dicom.transfer import Transfer
from mriqc_daemon.pipeline.disk import Disk
from mriqc_daemon.pipeline.incidents import Incidents
from mriqc_daemon.pipeline.meters import OTHER, ImageOutcome, Meters
from mriqc_daemon.pipeline.missed import Missed
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import arrivals, retention, scoring
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.files import write_unseen

log = logging.getLogger(__name__)

PAUSE_S = 0.3
"""A sender that is silent for this long has paused, and its series is scored."""


class Intake:
    """The listener's `Receiver`."""

    def __init__(
        self,
        store: Store,
        disk: Disk,
        meters: Meters,
        on_due: Callable[[], None],
        phantoms: Phantoms,
    ):
        self._store = store
        self._disk = disk
        self._meters = meters
        self._on_due = on_due
        self._phantoms = phantoms
        self.incidents = Incidents()
        self.missed = Missed(store)

    def store(self, peer: Peer, transfer: Transfer) -> str | None:
        scanner, outcome = OTHER, ImageOutcome.UNREADABLE
        try:
            envelope = mr_envelope(transfer)
            if envelope is None:
                outcome = ImageOutcome.NOT_MR
                return None
            scanner = self._meters.scanner_label(envelope.scanner)
            outcome = self._keep(peer, envelope, transfer)
            if outcome is ImageOutcome.OVER_LIMIT:
                # One nameless entry stands for them all, so that the index stops growing too.
                self._miss(replace(envelope, sop_instance_uid=""))
                raise UserError(f"The series is over {limits.MAX_INSTANCES_PER_SERIES} instances.")
            return envelope.series_instance_uid if outcome is ImageOutcome.STORED else None
        except UserError as error:
            self.incidents.note(peer, f"An object was refused. {error}")
            raise
        except (OSError, sqlite3.Error) as error:
            outcome = ImageOutcome.NO_SPACE
            self._disk.note_failure(error)
            self.lost(transfer)
            raise OSError(errno.ENOSPC, "The node has no room on its disk") from error
        finally:
            self._meters.images.labels(scanner, outcome).inc()

    def lost(self, transfer: Transfer) -> None:
        """The object was cut off or found no room. Its start may tell which series lacks it."""
        with suppress(OSError, UserError):
            if envelope := mr_envelope(transfer):
                self._miss(envelope)

    def released(self, stored: Counter[str]) -> None:
        """No need to wait for a pause, unless this sender opens an association for each image."""
        if series_uids := [uid for uid, count in stored.items() if count > 1]:
            with suppress(sqlite3.Error), self._store.write() as db:
                for series_uid in series_uids:
                    scoring.hasten(db, series_uid, time.time())
            self._on_due()

    def refused(self, peer: Peer, refusal: Refusal) -> None:
        self._meters.refusals.labels(refusal.name.lower()).inc()
        self.incidents.note(peer, f"The association was refused: {refusal.value}.")

    def aborted(self, peer: Peer, cause: str) -> None:
        self._meters.aborts.inc()
        self.incidents.note(peer, f"The association was aborted: {cause}.")

    def _miss(self, envelope: Envelope) -> None:
        self.missed.note(envelope)
        with suppress(sqlite3.Error):  # it is tried again before any series is closed
            self.missed.index()

    def _keep(self, peer: Peer, envelope: Envelope, transfer: Transfer) -> ImageOutcome:
        with self._store.read() as db:
            known = arrivals.look_up(db, envelope)
        if known and known.backfilled:
            # Before the file is written, so that backfill cannot clear it away with its own.
            with self._store.write() as db:
                known = _known_live(db, envelope)
        if known and not known.purged:
            if known.has_instance and known.same_identity and known.sound:
                return ImageOutcome.DUPLICATE
            if not known.has_instance and known.instances >= limits.MAX_INSTANCES_PER_SERIES:
                return ImageOutcome.OVER_LIMIT
        if not (known and known.purged):
            self._disk.require(transfer.size)
            path = self._store.files.image(envelope.series_instance_uid, envelope.sop_instance_uid)
            write_unseen(path, transfer.as_file(envelope))
        outcome = self._store.write_jointly(lambda db: self._index(db, peer, envelope))
        self._disk.note_success()
        return outcome

    def _index(self, db: Database, peer: Peer, envelope: Envelope) -> ImageOutcome:
        now = time.time()
        # Again, since another association or a purge may have come between.
        known = _known_live(db, envelope)
        if known is None:
            origin = self._origin(envelope)
            series_id = arrivals.add_series(db, envelope, peer.ae_title, origin, now)
            log.info("Receiving from %s", peer, extra={"series": series_id})
        else:
            series_id = known.series_id
            if not (known.same_identity or known.anonymous):
                self._correct(db, series_id, envelope)
            if known.purged:
                return ImageOutcome.TOO_LATE
        is_new = not (known and known.has_instance)
        arrivals.add_instance(db, series_id, envelope, is_new=is_new, now=now, due_at=now + PAUSE_S)
        return ImageOutcome.STORED if is_new else ImageOutcome.DUPLICATE

    def _correct(self, db: Database, series_id: int, envelope: Envelope) -> None:
        arrivals.correct_identity(db, series_id, envelope)
        arrivals.set_origin(db, series_id, self._origin(envelope))
        # They name somebody else, by whose ID `erase` would no longer find them.
        for number in retention.purge_reports_of(db, series_id):
            self._store.files.remove_report(envelope.series_instance_uid, number)
        log.info("The patient or study was corrected", extra={"series": series_id})

    def _origin(self, envelope: Envelope) -> Origin:
        return Origin.PHANTOM if self._phantoms.matches(envelope.patient) else Origin.LIVE


def _known_live(db: Database, envelope: Envelope) -> arrivals.Known | None:
    """What a sender brings is live even if backfill had it first: then it starts afresh."""
    known = arrivals.look_up(db, envelope)
    if known and known.backfilled:
        retention.erase(db, known.series_id)
        return None
    return known


def mr_envelope(transfer: Transfer) -> Envelope | None:
    """None for an object of another kind."""
    if transfer.sop_class_uid not in MR_CLASSES:
        return None
    envelope = transfer.envelope()
    if envelope.sop_class_uid in MR_CLASSES:
        return envelope
    if envelope.sop_class_uid:
        return None
    return replace(envelope, sop_class_uid=transfer.sop_class_uid)
