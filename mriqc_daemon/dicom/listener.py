"""The C-STORE and C-ECHO listener. It moves bytes; its `Receiver` decides what they mean."""

import logging
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, Protocol

from pynetdicom import AE
from pynetdicom.pdu_primitives import A_ASSOCIATE

from mriqc_daemon.config import Config
from mriqc_daemon.dicom.acceptor import Acceptor, ProtocolError, Request
from mriqc_daemon.dicom.admission import REJECTIONS, Refusal, is_listed, supported_contexts
from mriqc_daemon.dicom.commands import C_STORE_RQ
from mriqc_daemon.dicom.transfer import Transfer
from mriqc_daemon.records.errors import UserError

log = logging.getLogger(__name__)

SUCCESS = 0x0000
OUT_OF_RESOURCES = 0xA700
CANNOT_UNDERSTAND = 0xC000

HANDSHAKE_TIMEOUT_S = 15
MID_OBJECT_TIMEOUT_S = 120
MAX_STRANGERS = 16
"""Connections from unlisted addresses, which must not crowd out the scanners."""
MAX_WAITING = 256
"""Connections beyond `max_associations` that have yet to ask for an association."""


@dataclass(frozen=True)
class Peer:
    address: str
    ae_title: str = ""

    def __str__(self) -> str:
        return f"{self.ae_title!r} at {self.address}" if self.ae_title else self.address


class Receiver(Protocol):
    def store(self, peer: Peer, transfer: Transfer) -> str | None:
        """Returns once the object is durable, with its series' UID if it was kept.

        Raises OSError when there is no room for it and UserError when it cannot be read.
        """

    def released(self, stored: Counter[str]) -> None:
        """An association ended well, having brought this many objects of each series."""

    def refused(self, peer: Peer, refusal: Refusal) -> None: ...

    def aborted(self, peer: Peer, cause: str) -> None: ...


class Listener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def __init__(
        self,
        config: Config,
        receiver: Receiver,
        spool_folder: Path,
        on_cut_off: Callable[[Transfer], None] = lambda _: None,
    ) -> None:
        self._settings = settings = config.dicom
        self._senders = config.senders
        self._receiver = receiver
        self._spool_folder = spool_folder
        self._on_cut_off = on_cut_off
        self._tls = settings.tls.context() if settings.tls else None
        self._ae = AE(settings.ae_title)
        self._associations = threading.Semaphore(settings.max_associations)
        self._listed = threading.Semaphore(settings.max_associations + MAX_WAITING)
        self._strangers = threading.Semaphore(MAX_STRANGERS)
        self._connections: set[socket.socket] = set()
        self._connection_closed = threading.Condition()
        self._transfers: dict[socket.socket, tuple[str, float]] = {}
        self.address_family = socket.AF_INET6 if settings.host.version == 6 else socket.AF_INET
        try:
            super().__init__((str(settings.host), settings.port), None)  # type: ignore[arg-type]
        except OSError as error:
            where = f"{settings.host} port {settings.port}"
            raise UserError(f"Cannot listen for DICOM on {where}: {error.strerror}.") from error

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, name="listener", daemon=True).start()

    def stop(self, drain_seconds: float) -> None:
        """Take no new senders, and cut off those that have not finished in time."""
        self.shutdown()
        self.server_close()
        with self._connection_closed:
            self._connection_closed.wait_for(lambda: not self._connections, drain_seconds)
            for connection in self._connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._connection_closed.wait_for(lambda: not self._connections, 1)

    def transfers_in_progress(self) -> dict[str, float]:
        """For each sender that is in the middle of an object, since when."""
        return dict(sorted(self._transfers.copy().values(), key=lambda pair: -pair[1]))

    def finish_request(self, request: Any, client_address: Any) -> None:
        peer = Peer(client_address[0])
        is_stranger = self._senders and not is_listed(peer.address, self._senders)
        with ExitStack() as stack:
            try:
                places = self._strangers if is_stranger else self._listed
                if not _take(places, stack):
                    self._receiver.refused(peer, Refusal.BUSY)
                    return
                connection = stack.enter_context(self._prepared(request))
                if not self._shake_hands(connection, peer):
                    return
                acceptor = stack.enter_context(closing(Acceptor(self._ae, connection)))
                if (asked := acceptor.read_request()) is None:
                    return
                peer = Peer(peer.address, asked.calling_ae_title)
                if refusal := self._refusal(peer, asked, stack):
                    self._receiver.refused(peer, refusal)
                    acceptor.reject(*REJECTIONS[refusal])
                    return
                _accept(acceptor, asked, peer)
                self._serve(acceptor, connection, peer)
            except (OSError, ProtocolError, UserError) as error:
                if peer.ae_title or not isinstance(error, OSError):
                    self._receiver.aborted(peer, str(error))
            except Exception as error:  # noqa: BLE001
                self._receiver.aborted(peer, f"its message raised {type(error).__name__}")

    @contextmanager
    def _prepared(self, connection: socket.socket) -> Iterator[socket.socket]:
        connection.settimeout(HANDSHAKE_TIMEOUT_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if self._tls:
            connection = self._tls.wrap_socket(connection, True, do_handshake_on_connect=False)
        with self._connection_closed:
            self._connections.add(connection)
        try:
            yield connection
        finally:
            with self._connection_closed:
                self._connections.remove(connection)
                connection.close()
                self._connection_closed.notify_all()

    def _shake_hands(self, connection: Any, peer: Peer) -> bool:
        if self._tls is None:
            return True
        if not socket.socket.recv(connection, 1, socket.MSG_PEEK):
            return False
        try:
            connection.do_handshake()
        except OSError:
            self._receiver.refused(peer, Refusal.TLS)
            return False
        return True

    def _refusal(self, peer: Peer, asked: A_ASSOCIATE, stack: ExitStack) -> Refusal | None:
        namesakes = (sender for sender in self._senders if sender.ae_title == peer.ae_title)
        if self._senders and not is_listed(peer.address, namesakes):
            return Refusal.UNKNOWN_SENDER
        if asked.called_ae_title != self._settings.ae_title:
            return Refusal.WRONG_CALLED_AE
        return None if _take(self._associations, stack) else Refusal.BUSY

    def _serve(self, acceptor: Acceptor, connection: socket.socket, peer: Peer) -> None:
        stored: Counter[str] = Counter()
        connection.settimeout(self._settings.idle_seconds)
        for request in acceptor.requests():
            with self._received(request, connection, peer) as transfer:
                if request.command.field == C_STORE_RQ:
                    acceptor.respond(request, *self._store(peer, transfer, stored))
                else:
                    acceptor.respond(request, SUCCESS)
        self._receiver.released(stored)

    @contextmanager
    def _received(
        self, request: Request, connection: socket.socket, peer: Peer
    ) -> Iterator[Transfer]:
        """The request's data set, which counts as in progress until it has been dealt with."""
        idle_s = self._settings.idle_seconds
        sop_class_uid, syntax = request.command.sop_class_uid, request.transfer_syntax
        with closing(Transfer(self._spool_folder, sop_class_uid, syntax)) as transfer:
            self._transfers[connection] = (peer.ae_title, time.time())
            try:
                connection.settimeout(min(MID_OBJECT_TIMEOUT_S, idle_s))
                self._fill(transfer, request)
                connection.settimeout(idle_s)
                yield transfer
            finally:
                del self._transfers[connection]

    def _fill(self, transfer: Transfer, request: Request) -> None:
        try:
            for piece in request.data_set:
                transfer.write(piece)
        except (OSError, ProtocolError, UserError):
            self._on_cut_off(transfer)
            raise

    def _store(
        self, peer: Peer, transfer: Transfer, stored: Counter[str]
    ) -> tuple[int, str | None]:
        try:
            if series_uid := self._receiver.store(peer, transfer):
                stored[series_uid] += 1
        except OSError as error:
            return OUT_OF_RESOURCES, error.strerror
        except UserError as error:
            return CANNOT_UNDERSTAND, str(error)
        return SUCCESS, None


def _take(places: threading.Semaphore, stack: ExitStack) -> bool:
    if taken := places.acquire(blocking=False):
        stack.callback(places.release)
    return taken


def _accept(acceptor: Acceptor, asked: A_ASSOCIATE, peer: Peer) -> None:
    rejected = acceptor.accept(supported_contexts(asked.presentation_context_definition_list))
    if rejected:
        names = sorted({c.abstract_syntax.name for c in rejected if c.abstract_syntax})
        log.info("Rejected presentation contexts of %s: %r", peer, names)
