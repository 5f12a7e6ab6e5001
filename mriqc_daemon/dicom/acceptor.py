"""Runs one incoming association on pynetdicom's state machine, in the caller's thread.

pynetdicom gives each association two threads that poll, reads 4 kB at a time and buffers a PDU of
any length. Here its protocol objects are driven by blocking, bounded reads instead. This is the one
module that reaches into pynetdicom, and the reason its version range is narrow.
"""

import socket
import struct
from collections.abc import Callable, Iterator
from io import BufferedReader, BytesIO
from typing import Any

from pynetdicom import AE, _config
from pynetdicom.association import Association
from pynetdicom.dimse_messages import DIMSEMessage
from pynetdicom.dimse_primitives import C_ECHO, C_STORE
from pynetdicom.fsm import InvalidEventError
from pynetdicom.pdu_primitives import A_ASSOCIATE
from pynetdicom.presentation import PresentationContext
from pynetdicom.transport import AddressInformation, AssociationSocket

from mriqc_daemon.dicom.limits import MAX_PDU_BYTES

_config.LOG_HANDLER_LEVEL = "none"
# An overlong UID is the sender's fault, but no reason to abort its export.
_config.VALIDATORS["UI"] = lambda _uid: (True, "")

MAX_COMMAND_BYTES = 1 << 16
PDU_HEADER = struct.Struct(">BxL")
ESTABLISHED = "Sta6"


class ProtocolError(Exception):
    """The peer broke the protocol, or left without a release."""


class Acceptor:
    def __init__(self, ae: AE, connection: socket.socket) -> None:
        self._connection = connection
        self._reader = BufferedReader(connection.makefile("rb", buffering=0), 1 << 16)
        self._association = association = Association(ae, "acceptor")
        self._dul = association.dul
        association.set_socket(AssociationSocket(association, client_socket=connection))
        association.acceptor.maximum_length = MAX_PDU_BYTES
        association.acceptor.ae_title = ae.ae_title
        association.acceptor.implementation_version_name = ae.implementation_version_name
        association.acceptor.address_info = AddressInformation.from_tuple(connection.getsockname())
        association.requestor.address_info = AddressInformation.from_tuple(connection.getpeername())

    def read_request(self) -> A_ASSOCIATE | None:
        """None for a bare connection, such as a load balancer's health check."""
        self._advance()
        if not self._reader.peek(1):
            return None
        self._read_pdu()
        request = self._dul.receive_pdu()
        if not isinstance(request, A_ASSOCIATE):
            raise ProtocolError("it did not ask for an association")
        self._association.requestor.primitive = request
        return request

    def reject(self, result: int, source: int, reason: int) -> None:
        self._association.acse.send_reject(result, source, reason)
        self._advance()

    def accept(self, contexts: list[PresentationContext]) -> list[PresentationContext]:
        """Returns the proposed contexts that were rejected."""
        self._association.acceptor.supported_contexts = contexts
        self._association.acse.negotiate_association()
        self._advance()
        return self._association.rejected_contexts

    def requests(
        self, write_data: Callable[[bytes], None]
    ) -> Iterator[tuple[C_STORE | C_ECHO, PresentationContext]]:
        """Each request until the release. Its data set has gone to `write_data` in pieces."""
        dimse, acse = self._association.dimse, self._association.acse
        while True:
            if dimse.message is None:
                dimse.message = DIMSEMessage()
                dimse.message.data_set = _Sink(write_data)
            elif dimse.message.encoded_command_set.tell() > MAX_COMMAND_BYTES:
                raise ProtocolError("its command is too long")
            self._read_pdu()
            if acse.is_release_requested():
                acse.send_release(is_response=True)
                self._advance()
                return
            if self._dul.state_machine.current_state != ESTABLISHED:
                raise ProtocolError("it aborted, or sent an invalid message")
            context_id, request = dimse.get_msg()
            if request is not None:
                context = self._association._accepted_cx.get(context_id or 0)
                if context is None or not isinstance(request, C_STORE | C_ECHO):
                    raise ProtocolError("it used a context or service that was not accepted")
                yield request, context

    def respond(self, request: C_STORE | C_ECHO, status: int, comment: str | None = None) -> None:
        response: Any = type(request)()
        response.MessageIDBeingRespondedTo = request.MessageID or 0
        response.AffectedSOPClassUID = request.AffectedSOPClassUID
        if isinstance(request, C_STORE):
            response.AffectedSOPInstanceUID = request.AffectedSOPInstanceUID
        response.Status = status
        response.ErrorComment = comment and comment[:64]
        self._association.dimse.send_msg(response, request._context_id or 0)
        self._advance()

    def close(self) -> None:
        if self._dul.state_machine.current_state == ESTABLISHED:
            self._association.acse.send_abort(0)
            self._advance()
        self._reader.close()

    def _read_pdu(self) -> None:
        if hasattr(socket, "TCP_QUICKACK"):
            # A sender that leaves Nagle on waits 40 ms for each delayed ACK. Linux forgets this.
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        header = self._read(PDU_HEADER.size)
        kind, length = PDU_HEADER.unpack(header)
        if not 1 <= kind <= 7:
            raise ProtocolError("it does not speak DICOM here (is TLS set alike on both sides?)")
        if length > MAX_PDU_BYTES:
            raise ProtocolError(f"it sent a PDU of {length} bytes; the limit is {MAX_PDU_BYTES}")
        encoded: Any = header + self._read(length)
        try:
            pdu, event = self._dul._decode_pdu(encoded)
            self._dul._recv_pdu.put(pdu)
            self._dul.event_queue.put(event)
            self._advance()
        except (InvalidEventError, AssertionError, LookupError, ValueError, struct.error) as error:
            raise ProtocolError("it sent an invalid PDU") from error

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise ProtocolError("the connection closed without a release")
        return data

    def _advance(self) -> None:
        """Let the state machine act on all that has happened, and send all that is waiting."""
        dul = self._dul
        while not dul._kill_thread and (dul.event_queue.qsize() or dul._process_recv_primitive()):
            dul.state_machine.do_action(dul.event_queue.get())


class _Sink(BytesIO):
    """Stands where pynetdicom would gather a data set in memory."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    def write(self, data: Any) -> int:
        self._write(data)
        return len(data)
