"""`/metrics` and `/healthz`. Neither needs a login, so neither says anything about a patient."""

import time
from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from mriqc_daemon import __version__
from mriqc_daemon.pipeline.learning.metrics import LearningState
from mriqc_daemon.pipeline.meters import gauge
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.pipeline.trends.metrics import TrendState
from mriqc_daemon.store import outbox, scoring, series


def monitoring_pages(node: Node) -> Blueprint:
    pages = Blueprint("monitoring", __name__)
    registry = node.meters.registry
    registry.register(NodeState(node))
    registry.register(TrendState(node.store, node.meters))
    registry.register(LearningState(node.config.learning, node.store, node.meters))
    ProcessCollector(namespace="mriqc", registry=registry)

    @pages.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    @pages.get("/healthz")
    def healthz() -> Response:
        problems = node.problems()
        text = "".join(f"{line}\n" for line in problems or ["ok"])
        return Response(text, 503 if problems else 200, mimetype="text/plain")

    return pages


class NodeState(Collector):
    """Read at each scrape, from indexes that hold only what is unfinished."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def collect(self) -> Iterator[GaugeMetricFamily]:
        node = self._node
        yield gauge("build_info", "The running version.", {(__version__,): 1}, "version")
        yield gauge("healthy", "1 while the node can receive and score.", not node.problems())
        yield gauge("disk_free_bytes", "Free in the data directory.", node.store.files.free_bytes())
        yield gauge("disk_low", "1 while images are refused for space.", not node.disk.is_healthy)
        devices = {(device,): device == node.scorer.device for device in ("cpu", "cuda")}
        yield gauge("worker_device", "1 for the device of a ready worker.", devices, "device")
        yield from self._series()
        yield from self._outbox()

    def _series(self) -> Iterator[GaugeMetricFamily]:
        with self._node.store.read() as db:
            depth, age_s = scoring.backlog(db, time.time())
            arriving = scoring.count_open(db)
            scanners = sorted(series.scanners(db).values(), key=lambda pair: pair[1])
        yield gauge("queue_depth", "Series waiting for a verdict.", depth)
        yield gauge("queue_age_seconds", "How long the first of them has waited.", age_s)
        yield gauge("open_series", "Series that are not final yet.", arriving)
        latest = {(self._node.meters.scanner_label(each),): at for each, at in scanners if at}
        yield gauge("last_image_timestamp_seconds", "When its last image came.", latest, "scanner")

    def _outbox(self) -> Iterator[GaugeMetricFamily]:
        now = time.time()
        owed = {d.label: outbox.Backlog() for d in self._node.config.destinations}
        with self._node.store.read() as db:
            owed |= outbox.backlogs(db)
        depths = {(name,): backlog.queued for name, backlog in owed.items()}
        ages = {(name,): now - (backlog.oldest_queued_at or now) for name, backlog in owed.items()}
        refused = {(name,): backlog.undeliverable for name, backlog in owed.items()}
        yield gauge("outbox_depth", "Reports waiting to be sent.", depths, "destination")
        yield gauge("outbox_age_seconds", "How long the oldest has waited.", ages, "destination")
        yield gauge("outbox_undeliverable", "Reports refused for good.", refused, "destination")
