from prometheus_client import CollectorRegistry, generate_latest

from mriqc_daemon.pipeline.learning import metrics
from mriqc_daemon.pipeline.meters import Meters
from mriqc_daemon.records.answers import Choice

SCANNER = {"scanner": "Acme Magnet 1"}


def registry_of(clinic):
    registry = CollectorRegistry()
    state = metrics.LearningState(clinic.config.learning, clinic.store, Meters(clinic.config))
    registry.register(state)
    return registry


def test_coverage_as_gauges(clinic):
    clinic.go_live()
    for choice in (Choice.REPEATED, Choice.NOTHING_WRONG):
        clinic.answer(clinic.scan(flagged=True), choice)
    clinic.scan_many(7, contrast_given=True)
    value = registry_of(clinic).get_sample_value
    first, second = (SCANNER | {"protocol": number} for number in "12")
    assert value("mriqc_protocols", SCANNER | {"stage": "live"}) == 1
    assert value("mriqc_protocol_flag_ratio", first) == 2 / 30
    assert value("mriqc_protocol_agreement_ratio", first) == 0.5
    assert value("mriqc_protocol_progress_ratio", second) == 0.25
    assert value("mriqc_protocol_baseline_live", first) == 1
    clinic.scan(software_version="2.0")
    assert value("mriqc_protocol_baseline_live", first) == 0
    assert value("mriqc_alerts_open", SCANNER | {"kind": "software"}) == 1


def test_labels_are_few_and_hold_no_text_from_headers(clinic, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_PROTOCOLS", 2)
    for number in range(4):
        clinic.scan(reconstruction=f"Smith {number}", protocol_name="Smith", coil="Smith")
    text = generate_latest(registry_of(clinic)).decode()
    assert text.count("mriqc_protocol_baseline_live{") == 2
    assert "Smith" not in text
