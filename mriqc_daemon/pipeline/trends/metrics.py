"""Trends as Prometheus gauges. Coils and protocols are no labels, since headers name them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlite_utils import Database

from mriqc_daemon.pipeline.meters import Meters, gauge
from mriqc_daemon.pipeline.trends import repeats
from mriqc_daemon.records.trends import Measure, Subject
from mriqc_daemon.store import deviations, drift
from mriqc_daemon.store.directory import Store

WINDOW = timedelta(30)

Samples = dict[tuple[str, ...], float]


class TrendState(Collector):
    def __init__(self, store: Store, meters: Meters) -> None:
        self._store = store
        self._meters = meters

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = datetime.now()
        with self._store.read() as db:
            labels = self._meters.scanner_labels(db)
            families = [
                *_drift(db, labels),
                *_phantoms(db, labels),
                _deviations(db, labels, now),
                *_repeats(db, labels, now),
            ]
        yield from families


def _drift(db: Database, labels: Mapping[int, str]) -> Iterator[GaugeMetricFamily]:
    alerts: Samples = {(label, subject): 0 for label in labels.values() for subject in Subject}
    evidence: Samples = defaultdict(float)
    for track in drift.tracks(db):
        key = labels[track.scanner_id], track.subject
        for found in drift.drifts(db, track.id):
            alerts[key] = max(alerts[key], found.alert)
            evidence[*key, found.measure] = max(evidence[*key, found.measure], found.evidence)
    yield _gauge("drift_alert", "1 while a coil of the scanner has drifted.", alerts, "subject")
    description = "The worst coil's cumulative sum; an alert starts at 1."
    yield _gauge("drift_evidence", description, evidence, "subject", "measure")


def _phantoms(db: Database, labels: Mapping[int, str]) -> Iterator[GaugeMetricFamily]:
    readings = [
        (reading.acquired_at, labels[track.scanner_id], reading.value)
        for track in drift.tracks(db)
        if track.subject is Subject.PHANTOM
        for reading in drift.recent(db, track.id, Measure.SNR, 5)
    ]
    readings.sort()
    moments: Samples = {(label,): at for at, label, _ in readings}
    values: Samples = {(label,): snr for _, label, snr in readings}
    yield _gauge("phantom_timestamp_seconds", "When a phantom was last measured.", moments)
    yield _gauge("phantom_snr", "Its SNR then.", values)


def _deviations(db: Database, labels: Mapping[int, str], now: datetime) -> GaugeMetricFamily:
    counts: Samples = defaultdict(float)
    for scanner_id, parameter, count in deviations.counts(db, (now - WINDOW).timestamp()):
        counts[labels[scanner_id], parameter] += count
    return _gauge("protocol_deviations", "Those of the last 30 days.", counts, "parameter")


def _repeats(db: Database, labels: Mapping[int, str], now: datetime) -> Iterator[GaugeMetricFamily]:
    rows = repeats.between(db, now - WINDOW, now)
    tallies = repeats.totals(rows, lambda row: labels[row.scanner_id]).items()
    counts: Samples = {(label, why): n for label, t in tallies for why, n in t.reasons.items()}
    rates: Samples = {(label,): tally.rate for label, tally in tallies}
    seconds: Samples = {(label,): 60 * tally.minutes_lost for label, tally in tallies}
    yield _gauge("repeats", "Confirmed repeats of the last 30 days.", counts, "reason")
    yield _gauge("repeat_ratio", "Their share of all series.", rates)
    yield _gauge("repeat_lost_seconds", "The scanner time that they cost, where known.", seconds)


def _gauge(name: str, description: str, samples: Samples, *labels: str) -> GaugeMetricFamily:
    return gauge(name, description, samples, "scanner", *labels)
