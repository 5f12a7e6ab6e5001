"""Wires the node to its HTTP side, and starts and stops both."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from mriqc_daemon import __version__
from mriqc_daemon.config import Config
from mriqc_daemon.monitoring import monitoring_pages
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.store.directory import NodeStore
from mriqc_daemon.web.app import create_app
from mriqc_daemon.web.links import setup_path
from mriqc_daemon.web.server import HttpServer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Daemon:
    node: Node
    http: HttpServer
    stop_requested: threading.Event


@contextmanager
def running(config: Config) -> Iterator[Daemon]:
    """Yields once series can be scored. SIGTERM and Ctrl-C then set `stop_requested`."""
    os.umask(0o077)
    stop_requested = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop_requested.set())
    with ExitStack() as stack:
        store = stack.enter_context(closing(NodeStore(config.data_dir)))
        node = Node(config, store)
        app = create_app(node)
        app.register_blueprint(monitoring_pages(node))
        http = HttpServer(config.http, app)
        for part in (http, node):
            part.start()
            stack.callback(part.stop)
        dicom = config.dicom
        log.info("mriqc-daemon %s keeps its data in %s", __version__, store.root)
        log.info("DICOM: %s on %s port %d", dicom.ae_title, dicom.host, node.listener.port)
        log.info("HTTP: %s", http.url)
        if path := setup_path(store):
            log.info("Make the first administrator at %s%s", http.public_url, path)
        while not (node.scorer.wait_until_ready(0.2) or stop_requested.is_set()):
            pass
        yield Daemon(node, http, stop_requested)
        log.info("Stopping")
