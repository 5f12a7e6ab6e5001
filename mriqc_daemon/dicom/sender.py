"""Sends files to a destination by C-STORE."""

import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto

from pydicom.dataset import Dataset
from pynetdicom import AE, build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from mriqc_daemon.config.network import Destination
from mriqc_daemon.dicom.acceptor import reserve_responses
from mriqc_daemon.dicom.classes import REPORT_TRANSFER_SYNTAXES
from mriqc_daemon.dicom.report.source import pin_text

CONNECT_TIMEOUT_S = 10


class UnreachableError(Exception):
    """No association could be had, so nothing was sent."""


class Outcome(Enum):
    DELIVERED = auto()
    BUSY = auto()
    """Worth trying for as long as it takes."""
    NOT_UNDERSTOOD = auto()
    """Worth a few more tries."""
    REFUSED = auto()


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    problem: str = ""


@contextmanager
def associated(
    calling_ae_title: str,
    destination: Destination,
    sop_classes: Iterable[str],
    receiving: Sequence[PresentationContext] = (),
) -> Iterator[Association]:
    """An association that is released afterwards: some archives only then keep what they got.

    `receiving` are the storage contexts on which the peer may send in answer to a C-GET.
    """
    ae = AE(calling_ae_title)
    ae.connection_timeout = min(CONNECT_TIMEOUT_S, destination.timeout_seconds)
    ae.acse_timeout = ae.dimse_timeout = ae.network_timeout = destination.timeout_seconds
    for sop_class in sop_classes:
        ae.add_requested_context(sop_class, list(REPORT_TRANSFER_SYNTAXES))
    ae.requested_contexts = [*ae.requested_contexts, *receiving]
    received_classes = {str(context.abstract_syntax) for context in receiving}
    opened = []

    def prepare_socket(event: evt.Event) -> None:
        opened.append(True)
        connection = event.assoc.dul.socket.socket  # type: ignore[union-attr]
        if connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.settimeout(destination.timeout_seconds)

    try:
        association = ae.associate(
            destination.host,
            destination.port,
            ae_title=destination.ae_title,
            tls_args=(destination.tls.context(), destination.host) if destination.tls else None,
            ext_neg=[build_role(sop_class, scp_role=True) for sop_class in received_classes],
            evt_handlers=[(evt.EVT_CONN_OPEN, prepare_socket)],
        )
    except OSError as error:
        raise UnreachableError(f"its host cannot be found: {error.strerror}") from error
    # One that accepted no context is reachable: each file then gets its own refusal.
    if not (association.is_established or association.rejected_contexts):
        raise UnreachableError(_why_not(association, bool(opened), destination))
    reserve_responses(association)
    try:
        yield association
    finally:
        association.release()


def _why_not(association: Association, opened: bool, destination: Destination) -> str:
    if not opened:
        return "no connection" + (", or the TLS handshake failed" if destination.tls else "")
    if association.is_rejected and association.acceptor.primitive:
        return f"it rejected the association: {association.acceptor.primitive.reason_str}"
    return "it did not answer the association request"


def send(association: Association, dataset: Dataset) -> Answer:
    """The meaning of each status is that of PS3.4 B.2.3."""
    if all(c.abstract_syntax != dataset.SOPClassUID for c in association.accepted_contexts):
        return Answer(Outcome.REFUSED, f"it does not accept {dataset.SOPClassUID.name}")
    pin_text(dataset)
    try:
        status = association.send_c_store(dataset).get("Status")
    except RuntimeError:  # the association has ended meanwhile
        status = None
    if status is None:
        return Answer(Outcome.BUSY, "it did not answer")
    problem = f"it answered {status:04X}" if status else ""
    if code_to_category(status) in (STATUS_SUCCESS, STATUS_WARNING):
        return Answer(Outcome.DELIVERED, problem)
    if status >> 8 == 0xA7 or status in (0x0110, 0x0213):
        return Answer(Outcome.BUSY, problem)
    if status == 0x0111:  # duplicate instance: an earlier try arrived after all
        return Answer(Outcome.DELIVERED, problem)
    if status >> 8 == 0xA9 or status in (0x0117, 0x0122, 0x0124):
        return Answer(Outcome.REFUSED, problem)
    return Answer(Outcome.NOT_UNDERSTOOD, problem)
