"""The HTTP server."""

import threading

from cheroot import wsgi
from flask import Flask

from mriqc_daemon.config.web import Http
from mriqc_daemon.records.errors import UserError


class HttpServer:
    def __init__(self, settings: Http, app: Flask) -> None:
        self._server = wsgi.Server((str(settings.host), settings.port), app, shutdown_timeout=1)
        self._server.max_request_header_size = 1 << 16
        self._server.max_request_body_size = 1 << 20
        try:
            self._server.prepare()
        except OSError as error:
            where = f"{settings.host} port {settings.port}"
            raise UserError(f"Cannot listen for HTTP on {where}: {error}.") from error

    @property
    def url(self) -> str:
        host, port = self._server.bind_addr
        return f"http://{host}:{port}"

    def start(self) -> None:
        threading.Thread(target=self._server.serve, name="http", daemon=True).start()

    def stop(self) -> None:
        self._server.stop()
