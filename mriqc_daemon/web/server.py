"""The HTTP server."""

import logging
import socket
import ssl
import threading
from typing import Any

from cheroot import wsgi
from cheroot.makefile import MakeFile
from cheroot.server import HeaderReader, HTTPConnection, HTTPRequest
from flask import Flask

from mriqc_daemon.config.web import Http
from mriqc_daemon.records.errors import UserError

log = logging.getLogger(__name__)

THREADS = 24
"""A browser's spare connection holds one until it speaks or times out."""
MAX_KEPT_CONNECTIONS = 256
TIMEOUT_S = 10


class HttpServer:
    def __init__(self, settings: Http, app: Flask) -> None:
        self._settings = settings
        self._server = server = _Server(
            (str(settings.host), settings.port),
            app,
            numthreads=THREADS,
            server_name="mriqc-daemon",
            request_queue_size=128,
            timeout=TIMEOUT_S,
            shutdown_timeout=1,
        )
        server.keep_alive_conn_limit = MAX_KEPT_CONNECTIONS
        server.max_request_header_size = 1 << 16
        server.max_request_body_size = 1 << 20
        if settings.tls:
            server.ssl_adapter = _LateHandshake(settings.tls.context())
            server.ConnectionClass = _TlsConnection
        try:
            server.prepare()
        except OSError as error:
            where = f"{settings.host} port {settings.port}"
            raise UserError(f"Cannot listen for HTTP on {where}: {error}.") from error

    @property
    def url(self) -> str:
        """Where it listens."""
        return self._url(self._server.bind_addr[0])

    @property
    def public_url(self) -> str:
        """What people type."""
        if self._settings.url:
            return str(self._settings.url).rstrip("/")
        return self._url(socket.gethostname()) if self._settings.host.is_unspecified else self.url

    def start(self) -> None:
        threading.Thread(target=self._server.serve, name="http", daemon=True).start()

    def stop(self) -> None:
        self._server.stop()

    def _url(self, host: str) -> str:
        scheme, port = "https" if self._settings.tls else "http", self._server.bind_addr[1]
        return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


class _HeaderReader(HeaderReader):
    """In WSGI, a client's `X_User` would overwrite the proxy's `X-User`.

    cheroot's own DropUnderscoreHeaderReader looks for text in bytes, and so raises.
    """

    def _allow_header(self, key_name: bytes) -> bool:
        return b"_" not in key_name


class _Request(HTTPRequest):
    header_reader = _HeaderReader()


class _Connection(HTTPConnection):
    RequestHandlerClass = _Request


class _Server(wsgi.Server):
    ConnectionClass = _Connection

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """A client that hangs up is no news."""
        is_fault = level >= logging.ERROR
        log.log(level if is_fault else logging.DEBUG, "%s", msg, exc_info=traceback and is_fault)


class _LateHandshake:
    """cheroot's own TLS shakes hands while accepting, so one silent client stalls all others."""

    makefile = staticmethod(MakeFile)

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context

    def bind(self, listening: socket.socket) -> socket.socket:
        return listening

    def wrap(self, accepted: socket.socket) -> tuple[ssl.SSLSocket, dict[str, Any]]:
        wrapped = self._context.wrap_socket(
            accepted, server_side=True, do_handshake_on_connect=False
        )
        return wrapped, {"wsgi.url_scheme": "https"}


class _TlsConnection(_Connection):
    def communicate(self) -> bool:
        try:
            if self.socket.version() is None:
                self.socket.do_handshake()
        except OSError:
            return False
        return bool(super().communicate())  # type: ignore[no-untyped-call]
