"""Takes in what the PACS sends for the one series that was asked for."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mriqc_daemon.config import Config
from mriqc_daemon.config.network import Sender
from mriqc_daemon.config.trends import Pacs, Retrieve
from mriqc_daemon.dicom.admission import Refusal
from mriqc_daemon.dicom.listener import CANNOT_UNDERSTAND, OUT_OF_RESOURCES, SUCCESS, Listener, Peer
from mriqc_daemon.dicom.transfer import Transfer
from mriqc_daemon.pipeline.backfill.importer import Batch, TooLargeError
from mriqc_daemon.pipeline.intake import mr_envelope
from mriqc_daemon.records.errors import UserError

log = logging.getLogger(__name__)


class PastReceiver:
    """A listener's `Receiver`, which also takes the objects of a C-GET."""

    def __init__(self, spool_folder: Path) -> None:
        self._spool_folder = spool_folder
        self._lock = threading.Lock()
        self._batch: Batch | None = None
        self._failure: OSError | TooLargeError | None = None
        self.objects = 0
        """How many came for the latest batch, MR or not."""

    @contextmanager
    def filling(self, batch: Batch) -> Iterator[None]:
        """Afterwards raises whatever kept an object from the disk."""
        self._batch, self._failure, self.objects = batch, None, 0
        try:
            yield
        finally:
            with self._lock:
                self._batch = None
            if self._failure:
                raise self._failure

    def store(self, peer: Peer, transfer: Transfer) -> str | None:
        with self._lock:
            self.objects += 1
            try:
                envelope = mr_envelope(transfer)
                if envelope is None:
                    return None
                if not self._batch:
                    raise UserError("No series is being fetched.")
                # Some archives answer a request for one series with its whole study.
                if envelope.series_instance_uid == self._batch.series_uid:
                    self._batch.add(envelope, transfer.size, transfer.as_file(envelope))
            except TooLargeError as error:
                self._failure = error
                raise UserError("The series is too large.") from error
            except OSError as error:
                self._failure = error
                raise
        return None

    def store_got(self, sop_class_uid: str, transfer_syntax: str, encoded: bytes) -> int:
        with closing(Transfer(self._spool_folder)) as transfer:
            transfer.sop_class_uid, transfer.transfer_syntax = sop_class_uid, transfer_syntax
            try:
                transfer.write(encoded)
                self.store(Peer(""), transfer)
            except OSError:
                return OUT_OF_RESOURCES
            except UserError:
                return CANNOT_UNDERSTAND
        return SUCCESS

    def released(self, stored: Counter[str]) -> None:
        """It is the answer to the C-MOVE that ends a series."""

    def refused(self, peer: Peer, refusal: Refusal) -> None:
        log.warning("Refused %s: %s", peer, refusal.value)

    def aborted(self, peer: Peer, cause: str) -> None:
        log.warning("The association of %s was aborted: %s", peer, cause)


@contextmanager
def receiving(config: Config, pacs: Pacs, spool_folder: Path) -> Iterator[PastReceiver]:
    """C-MOVE gets a listener apart from the node's, so that nothing old can be taken for live."""
    receiver = PastReceiver(spool_folder)
    if pacs.retrieve is Retrieve.GET:
        yield receiver
        return
    if pacs.move_ae_title == config.dicom.ae_title:
        raise UserError("pacs.move_ae_title is the node's own, where old series would be live.")
    dicom = config.dicom.model_copy(update={"ae_title": pacs.move_ae_title, "port": pacs.move_port})
    senders = (*config.senders, Sender(ae_title=pacs.ae_title, host=pacs.host))
    own = config.model_copy(update={"dicom": dicom, "senders": senders})
    listener = Listener(own, receiver, spool_folder)
    listener.start()
    try:
        yield receiver
    finally:
        listener.stop(1)
