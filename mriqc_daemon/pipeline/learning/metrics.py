"""Learning as Prometheus gauges. A protocol's label is its number, never text from a header."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlite_utils import Database

from mriqc_daemon.config.learning import Learning
from mriqc_daemon.pipeline.learning.coverage import Stage, Standing, standings
from mriqc_daemon.pipeline.meters import Meters, Samples, gauge
from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.store import alerts, coverage, references
from mriqc_daemon.store.directory import Store

MOST_PROTOCOLS = 100
"""Those used most recently get gauges of their own."""


class LearningState(Collector):
    def __init__(self, settings: Learning, store: Store, meters: Meters) -> None:
        self._settings = settings
        self._store = store
        self._meters = meters

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._store.read() as db:
            labels = self._meters.scanner_labels(db)
            found = standings(db, self._settings.patients)
            families = [*_totals(db, labels, found), *_by_protocol(db, labels, found)]
            used = references.total_bytes(db)
        yield from families
        yield gauge("reference_bytes", "Disk taken by references.", used)
        budget = self._settings.disk_budget_mb << 20
        yield gauge("reference_budget_bytes", "The most that they may take.", budget)


def _totals(
    db: Database, labels: Mapping[int, str], found: list[Standing]
) -> Iterator[GaugeMetricFamily]:
    stages: Counter[tuple[str, ...]] = Counter(dict.fromkeys(product(labels.values(), Stage), 0))
    stages.update((labels[each.protocol.scanner_id], each.stage) for each in found)
    yield gauge("protocols", "Protocols, by their baseline's stage.", stages, "scanner", "stage")
    kinds: Counter[tuple[str, ...]] = Counter(dict.fromkeys(product(labels.values(), AlertKind), 0))
    kinds.update((labels[alert.scanner_id], alert.kind) for alert in alerts.open_alerts(db))
    yield gauge("alerts_open", "Alerts that wait for a physicist.", kinds, "scanner", "kind")


def _by_protocol(
    db: Database, labels: Mapping[int, str], found: list[Standing]
) -> Iterator[GaugeMetricFamily]:
    recent = coverage.most_recent(db, MOST_PROTOCOLS)
    chosen: dict[tuple[str, ...], Standing] = {
        (labels[each.protocol.scanner_id], str(each.protocol.id)): each
        for each in found
        if each.protocol.id in recent
    }
    activity = {key: coverage.activity(db, each.protocol.id) for key, each in chosen.items()}
    gauges: dict[tuple[str, str], Samples] = {
        ("baseline_live", "1 while its own baseline judges it."): {
            key: bool(s.protocol.baseline_id and not s.protocol.hold) for key, s in chosen.items()
        },
        ("progress_ratio", "The share of the patients needed, while it is learning."): {
            key: min(1, s.patients / s.needed) for key, s in chosen.items() if s.protocol.learning
        },
        ("recent_series", "How many of its last 100 series were live and judged."): {
            key: each.flagged.of for key, each in activity.items()
        },
        ("flag_ratio", "The share of those that were flagged."): {
            key: each.flagged.share for key, each in activity.items() if each.flagged.of
        },
        ("agreement_ratio", "The share of answered flags that radiographers agreed with."): {
            key: each.agreed.share for key, each in activity.items() if each.agreed.of
        },
    }
    for (name, description), samples in gauges.items():
        yield gauge(f"protocol_{name}", description, samples, "scanner", "protocol")
