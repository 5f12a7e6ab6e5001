"""Counts of what happens. They live in memory, so that they still count on a full disk."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily
from sqlite_utils import Database

from mriqc_daemon.config import Config
from mriqc_daemon.config.scanners import scanner_name, site_name
from mriqc_daemon.dicom.admission import Refusal
from mriqc_daemon.records.identity import Scanner
from mriqc_daemon.records.verdict import FindingKind, Status, Verdict
from mriqc_daemon.store import series

disable_created_metrics()  # type: ignore[no-untyped-call]

MAX_UNNAMED_SCANNERS = 100
OTHER = "other"

TFC_BUCKETS = (64, 128, 160, 192, 208, 224, 232, 240, 248, 256)
ICOCC_BUCKETS = (-300, -100, -30, -10, -3, -1, -0.3, -0.1, -0.01, 0)
SCORE_BUCKETS = (-2, -1, 0, 1, 2, 3, 4, 6, 8, 12, 20)
LATENCY_BUCKETS_S = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 60, 300)


Samples = Mapping[tuple[str, ...], float]
"""By the values of their labels."""


class ImageOutcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    NOT_MR = "not_mr"
    TOO_LATE = "too_late"
    UNREADABLE = "unreadable"
    NO_SPACE = "no_space"
    OVER_LIMIT = "over_limit"


class Meters:
    def __init__(self, config: Config) -> None:
        self._named = config.scanners
        self._labels: dict[Scanner, str] = {}
        self._unnamed: set[str] = set()
        self.registry = CollectorRegistry()
        self.images = self.counter("images", "Objects received.", "scanner", "outcome")
        self.series = self.counter("series", "Final verdicts.", "scanner", "outcome")
        self.findings = self.counter(
            "findings", "Flagged series, by their worst finding.", "scanner", "kind"
        )
        self.refusals = self.counter("associations_refused", "Senders turned away.", "reason")
        self.aborts = self.counter("associations_aborted", "Associations that ended badly.")
        self.reports = self.counter("reports_delivered", "Reports delivered.", "destination")
        self.send_failures = self.counter(
            "outbox_failures", "Failed attempts to deliver.", "destination"
        )
        self.report_failures = self.counter("report_failures", "Reports that could not be made.")
        self.worker_restarts = self.counter("worker_restarts", "Workers that had to be replaced.")
        self.time_to_verdict = self._histogram(
            "time_to_verdict_seconds", "From a series' last image to a verdict.", LATENCY_BUCKETS_S
        )
        self._scores = {
            "tfc": self._histogram("tfc_score", "True feature counts.", TFC_BUCKETS),
            "icocc": self._histogram("icocc_score", "ICOCC scores.", ICOCC_BUCKETS),
            "artefact": self._histogram("artefact_score", "Artefact scores.", SCORE_BUCKETS),
        }
        # A counter that is born at 1 shows no increase, so the first event would raise no alert.
        for refusal in Refusal:
            self.refusals.labels(refusal.name.lower())
        for destination in config.destinations:
            self.reports.labels(destination.label)
            self.send_failures.labels(destination.label)

    def scanner_label(self, scanner: Scanner) -> str:
        """The site's name for it, or plain text from its headers while there are few of those."""
        if label := self._labels.get(scanner):
            return label
        if not (label := site_name(scanner, self._named)):
            label = re.sub(r"[^A-Za-z0-9 ._-]", "_", scanner_name(scanner, ()))[:80]
            if label not in self._unnamed and len(self._unnamed) >= MAX_UNNAMED_SCANNERS:
                return OTHER
            self._unnamed.add(label)
        self._labels[scanner] = label
        for status in Status:
            self.series.labels(label, status)
        for kind in FindingKind:
            self.findings.labels(label, kind)
        return label

    def scanner_labels(self, db: Database) -> dict[int, str]:
        """By ID. The oldest scanners come first, so each keeps its label from start to start."""
        return {key: self.scanner_label(each) for key, (each, _) in series.scanners(db).items()}

    def count_final(self, scanner: Scanner, verdict: Verdict) -> None:
        label = self.scanner_label(scanner)
        self.series.labels(label, verdict.status).inc()
        if verdict.findings:
            self.findings.labels(label, verdict.findings[0].kind).inc()
        for name, histogram in self._scores.items():
            if detector := getattr(verdict.detectors, name):
                histogram.observe(detector.score)

    def counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"mriqc_{name}", description, labels, registry=self.registry)

    def _histogram(self, name: str, description: str, buckets: Sequence[float]) -> Histogram:
        return Histogram(f"mriqc_{name}", description, buckets=buckets, registry=self.registry)


def gauge(
    name: str, description: str, samples: Mapping[Any, float] | float, *labels: str
) -> GaugeMetricFamily:
    """For a collector, which reads its values at each scrape."""
    family = GaugeMetricFamily(f"mriqc_{name}", description, labels=labels)
    for key, value in samples.items() if isinstance(samples, Mapping) else [((), samples)]:
        family.add_metric(key, value)
    return family
