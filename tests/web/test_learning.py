from dataclasses import replace

import pytest

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import curation
from tests.support.learning import GOOD, PATIENTS, Clinic
from tests.support.web import open_site

PAGES = ("/protocols", "/protocols/1", "/protocols/1/versions/1")
SHEET = "/protocols/1/versions/1/references.png"


@pytest.fixture
def site(tmp_path):
    with open_site(tmp_path / "data", learning={"patients": PATIENTS}, dicom={"port": 0}) as opened:
        yield opened


@pytest.fixture
def clinic(site):
    return Clinic(site.store, site.node.config)


@pytest.fixture
def client(site):
    return site.client(Role.PHYSICIST)


def post(client, path, **form):
    return client.post(path, data=form, follow_redirects=True).text


def test_coverage_from_empty_to_live(clinic, client):
    assert "No protocols yet" in client.get("/protocols").text
    assert [client.get(page).status_code for page in PAGES[1:]] == [404, 404]
    clinic.scan_many(PATIENTS - 1)
    assert "Collected 27 of 28 patients" in client.get("/protocols").text
    clinic.scan(flagged=True)
    plan = clinic.begin()
    assert all("Training" in client.get(page).text for page in PAGES)
    clinic.train(GOOD, plan)
    assert "1 of 28" in client.get("/protocols").text
    assert "1/28" in client.get("/protocols/1").text
    assert "95% interval" in client.get("/protocols/1/versions/1").text


def test_only_physicists_see_or_change_anything(site, clinic, client):
    clinic.go_live()
    radiographer = site.client(Role.RADIOGRAPHER)
    assert {radiographer.get(page).status_code for page in (*PAGES, SHEET)} == {403}
    assert radiographer.post("/protocols/1", data={"action": "ignore"}).status_code == 403
    assert client.get(SHEET).data.startswith(b"\x89PNG")
    assert site.audit()[-1].action == "Saw a baseline's references"


def test_from_an_alert_to_an_approved_replacement(site, clinic, client):
    clinic.go_live()
    clinic.scan_many(software_version="2.0")
    assert "Relearn from" in client.get("/protocols").text
    assert "Relearn from" not in post(client, "/alerts/1", action="relearn")
    clinic.train(replace(GOOD, snr=15, original_snr=30))
    report = client.get("/protocols/1/versions", follow_redirects=True).text
    assert "SNR is 50% lower" in report
    assert "found by version 1" in report
    assert "Version 2 is live" in post(client, "/protocols/1", action="approve", number=2)
    assert (site.audit()[-1].account, clinic.alerts()) == ("physicist", [])
    assert "Version 1 is live" in post(client, "/protocols/1", action="roll_back")


def test_curating_keeps_text_as_text(clinic, client):
    clinic.scan()
    clinic.scan(protocol_name="<i>child</i>")
    page = post(client, "/protocols/1", action="name", name="<b>Routine</b>")
    assert "&lt;b&gt;Routine" in page
    assert "<b>" not in page
    assert "<i>" not in page
    part = clinic.read(curation.parts, 1)[1].key
    assert "No. 2" in post(client, "/protocols/1", action="split", part=part)
    assert "Stop ignoring" in post(client, "/protocols/2", action="ignore")
    assert "Merged protocols: 2 into 1" in post(client, "/protocols/2", action="merge", into=1)


def test_refusals(site, clinic, client):
    clinic.scan()
    assert "written like" in post(client, "/protocols/1", action="relearn", since="yesterday")
    assert "no open alert" in post(client, "/alerts/5", action="dismiss")
    assert "whole number" in post(client, "/protocols/1", action="merge", into="9" * 30)
    for form in ({"action": "merge"}, {"action": "other"}):
        assert client.post("/protocols/1", data=form).status_code == 400
    assert site.audit() == []
