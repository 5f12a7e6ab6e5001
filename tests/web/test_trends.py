"""The pages and the metrics, over the demo's simulated history."""

import csv
from datetime import date

import pytest

from mriqc_daemon.demo.history import fill_history
from mriqc_daemon.pipeline.trends import watch
from mriqc_daemon.pipeline.trends.metrics import TrendState
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.identity import Scanner
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import reports, scoring, series
from tests.support.trends import Hospital, steady
from tests.support.web import open_site

PAGES = ("/trends", "/trends/phantoms", "/trends/deviations", "/trends/repeats")


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("busy")) as opened:
        fill_history(opened.store)
        yield opened


def samples(site):
    families = TrendState(site.store, site.node.meters).collect()
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


@pytest.mark.parametrize("page", PAGES)
def test_each_page_explains_itself_when_empty_and_has_a_chart_in_the_demo(site, busy, page):
    assert 'class="empty"' in site.client().get(page).text
    shown = busy.client().get(page).text
    assert 'role="img"' in shown and "Simulated" in shown


def test_the_history_is_labelled_and_leaves_the_node_nothing_to_do(busy):
    with busy.store.read() as db:
        every = [each for each, _ in series.all_with_verdicts(db)]
        assert (reports.next_due(db), scoring.queue(db, 1)) == (None, [])
    assert all(s.final and s.purged and s.patient.name.startswith("Simulated") for s in every)


def test_the_history_has_live_baselines_and_a_doubtful_one_to_approve(busy):
    physicist = busy.client(Role.PHYSICIST)
    coverage = physicist.get("/protocols").text
    assert coverage.count("Version 1 is live") == 6 and "Version 2 waits" in coverage
    assert 'href="/trends/phantoms">Charts' in coverage and 'href="/trends">Charts' in coverage
    assert "SNR is 24% lower" in physicist.get("/protocols/4/versions/2").text


def test_the_metrics_show_which_scanner_changed(busy):
    found, ailing, sound = samples(busy), "Simulated 3T history", "Simulated 1.5T history"
    for subject in ("patients", "phantom"):
        assert found["mriqc_drift_alert", ailing, subject] == 1
        assert found["mriqc_drift_alert", sound, subject] == 0
    assert found["mriqc_drift_evidence", ailing, "patients", "snr"] > 1
    assert found["mriqc_phantom_snr", ailing] < 0.85 * found["mriqc_phantom_snr", sound]
    assert 0 < found["mriqc_repeat_ratio", ailing] < 0.1
    assert any(key[0] == "mriqc_protocol_deviations" for key in found)


def test_a_changed_coil_shows_all_five_charts_with_the_upgrade_marked(busy):
    page = busy.client().get("/trends/charts/3").text
    assert "This scanner changed: SNR is down" in page
    assert page.count("<title>Software Simulated 2.0</title>") == 5


def test_the_csv_follows_the_filter(busy):
    text = busy.client().get("/trends/repeats.csv?scanner=2&months=6").text
    rows = list(csv.DictReader(text.splitlines()))
    assert {row["scanner"] for row in rows} == {"Simulated 3T history"}
    assert sum(int(row["repeats"]) for row in rows) > 5


@pytest.mark.parametrize(
    ("path", "status"),
    [("charts/99", 404), ("repeats?months=9999", 400), ("deviations?scanner=x", 200)],
)
def test_odd_addresses(busy, path, status):
    assert busy.client().get(f"/trends/{path}").status_code == status


@pytest.mark.parametrize("snr", [50, 0, None])
def test_a_first_scan_is_charted_and_header_text_stays_text(site, snr):
    marked = {"coil": "<b>coil", "scanner": Scanner("<b>maker"), "software_version": "<b>v"}
    Hospital(site.store).scan([snr], origin=Origin.PHANTOM, **marked)
    watch.sweep(site.store)
    for path in ("/trends/phantoms", "/trends/charts/1"):
        page = site.client().get(path).text
        assert "&lt;b&gt;coil" in page and "<b>" not in page
        assert ('role="img"' in page) == (snr is not None)


def test_only_a_physicist_starts_a_new_reference(site):
    Hospital(site.store).scan(steady(60) + [30] * 10)
    watch.sweep(site.store)
    alert, path = ("mriqc_drift_alert", "Maker Model 1", "patients"), "/trends/charts/1/reference"
    assert site.client().post(path, data={"day": date.today()}).status_code == 403
    physicist = site.client(Role.PHYSICIST)
    assert physicist.post(path, data={"day": "soon"}).status_code == 400
    assert samples(site)[alert] == 1
    page = physicist.post(path, data={"day": date.today()}, follow_redirects=True).text
    assert "Not watched yet" in page
    assert samples(site)[alert] == 0
    assert site.audit()[-1].action == "Set a new drift reference"
