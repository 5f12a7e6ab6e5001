"""Runs one incoming association on pynetdicom's state machine, in the caller's thread.

pynetdicom gives each association two threads that poll, reads 4 kB at a time and buffers a PDU of
any length. Here its protocol objects are driven by blocking, bounded reads instead. This is the one
module that reaches into pynetdicom, and the reason its version range is narrow.
"""

import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from typing import Any

from pynetdicom import AE, _config
from pynetdicom.association import Association
from pynetdicom.fsm import InvalidEventError
from pynetdicom.pdu_primitives import A_ASSOCIATE, P_DATA
from pynetdicom.presentation import PresentationContext
from pynetdicom.transport import AddressInformation, AssociationSocket

from mriqc_daemon.dicom.commands import C_ECHO_RQ, C_STORE_RQ, Command
from mriqc_daemon.dicom.limits import MAX_PDU_BYTES

_config.LOG_HANDLER_LEVEL = "none"
# An overlong UID is the sender's fault, but no reason to abort its export.
_config.VALIDATORS["UI"] = lambda _uid: (True, "")

MAX_COMMAND_BYTES = 1 << 16
PDU_HEADER = struct.Struct(">BxL")
ESTABLISHED = "Sta6"
IS_COMMAND, IS_LAST = 1, 2
FRAGMENT_OVERHEAD = 6

Fragment = tuple[int, bytes]
"""A context ID, and a control byte followed by a piece of a message."""


@dataclass(frozen=True)
class Request:
    command: Command
    context_id: int
    transfer_syntax: str
    data_set: Iterator[bytes]
    """In pieces as they arrive. All must be taken before the response."""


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

    def requests(self) -> Iterator[Request]:
        """Each request until the release."""
        fragments = self._fragments()
        while first := next(fragments, None):
            context = self._association._accepted_cx.get(first[0])
            encoded = bytearray()
            for piece in _pieces(chain([first], fragments), is_command=True):
                encoded += piece
                if len(encoded) > MAX_COMMAND_BYTES:
                    raise ProtocolError("its command is too long")
            command = Command.decode(bytes(encoded))
            if context is None or command.field not in (C_STORE_RQ, C_ECHO_RQ):
                raise ProtocolError("it used a context or service that was not accepted")
            data_set = _pieces(fragments, is_command=False) if command.has_data_set else iter(())
            yield Request(command, first[0], context.transfer_syntax[0], data_set)

    def respond(self, request: Request, status: int, comment: str | None = None) -> None:
        encoded = request.command.response(status, comment)
        longest = self._association.requestor.maximum_length or MAX_PDU_BYTES
        step = max(longest - FRAGMENT_OVERHEAD, 1)
        for start in range(0, len(encoded), step):
            control = IS_COMMAND | (IS_LAST if start + step >= len(encoded) else 0)
            fragment = bytes([control]) + encoded[start : start + step]
            data = P_DATA()
            data.presentation_data_value_list.append((request.context_id, fragment))
            self._dul.send_pdu(data)
        self._advance()

    def close(self) -> None:
        if self._dul.state_machine.current_state == ESTABLISHED:
            self._association.acse.send_abort(0)
            self._advance()
        self._reader.close()

    def _fragments(self) -> Iterator[Fragment]:
        acse, received = self._association.acse, list[P_DATA]()
        self._association.dimse.receive_primitive = received.append  # type: ignore[method-assign,assignment]
        while True:
            self._read_pdu()
            if received:
                yield from received.pop().presentation_data_value_list
            elif acse.is_release_requested():
                acse.send_release(is_response=True)
                self._advance()
                return
            else:
                raise ProtocolError("it aborted, or sent an unexpected PDU")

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


def reserve_responses(outgoing: Association) -> None:
    """Keep its polling thread from the messages that a `send_` method is waiting for.

    That thread can slip past its pause and discard a response, which then reads as a time-out.
    """
    take = outgoing.dimse.get_msg
    outgoing.dimse.get_msg = lambda block=False: take(block) if block else (None, None)  # type: ignore[method-assign]


def _pieces(fragments: Iterator[Fragment], *, is_command: bool) -> Iterator[bytes]:
    """Of one command or one data set (PS3.8 E.2)."""
    for _, fragment in fragments:
        if bool(fragment[0] & IS_COMMAND) != is_command:
            break
        yield fragment[1:]
        if fragment[0] & IS_LAST:
            return
    raise ProtocolError("it left a message unfinished")
