import re
from pathlib import Path

import pytest

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import retention
from mriqc_daemon.store.passes import Kind
from tests.support.exams import MOTION, PASSED

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def call(site):
    headers = {"Authorization": f"Bearer {site.issue(Kind.TOKEN, Role.PHYSICIST)}"}

    def request(path, **body):
        method = "POST" if body else "GET"
        return site.visitor().open(f"/api/v1/{path}", method=method, headers=headers, **body)

    return request


def test_series_are_listed_filtered_and_paged(call, exam):
    keys = [exam.add(verdict) for verdict in (MOTION, PASSED, None)]
    first = call("series?limit=2").json
    rest = call(f"series?limit=2&after={first['next']}").json
    assert [one["id"] for one in first["series"] + rest["series"]] == keys[::-1]
    assert rest["next"] is None and first["series"][0]["status"] is None
    (flagged,) = call("series?status=flagged&q=patient").json["series"]
    assert flagged["findings"][0]["images"][0]["number"] == 13 and flagged["scanner"] == "MR1"
    assert [one["name"] for one in call("scanners").json["scanners"]] == ["MR1"]
    assert len(call("series.csv?status=passed").text.splitlines()) == 2


def test_an_answer_is_given_and_withdrawn(call, exam):
    exam.add(MOTION)
    path = f"series/{call('series').json['series'][0]['series_instance_uid']}"
    given = call(f"{path}/answers", json={"choice": "known_implant", "whole_exam": True})
    assert given.status_code == 201 and given.json["answer"]["by"] == "physicist"
    call(f"{path}/answers", json={"choice": None})
    record = call(path).json
    assert record["answer"] is None
    assert [one["choice"] for one in record["history"]] == [None, "known_implant"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not an answer"),
        (b'{"choice": "repeated", "note": "\xff"}', "not an answer"),
        (b"{}", "choice"),
        (b'{"choice": "repeated", "notes": ""}', "notes"),
        (b'{"choice": "repeated", "whole_exam": true}', "whole exam"),
        (b'{"choice": "bad"}', "flagged"),
    ],
)
def test_a_bad_answer_is_told_why(call, exam, body, cause):
    exam.add(MOTION)
    uid = call("series").json["series"][0]["series_instance_uid"]
    response = call(f"series/{uid}/answers", data=body)
    assert response.status_code == 400 and cause in response.json["error"]


def test_errors_are_json_and_a_cookie_is_no_token(site, call):
    assert "limit" in call("series?limit=201").json["error"]
    assert call("series/1.2.3").status_code == call("nowhere").status_code == 404
    refused = site.client().get("/api/v1/series")
    assert refused.status_code == 401 and "Bearer" in refused.json["error"]


def test_the_manual_names_every_route_and_key(site, call, exam):
    exam.add(MOTION)
    manual = MANUAL.read_text()
    routes = {rule.rule for rule in site.app.url_map.iter_rules() if rule.rule.startswith("/api/")}
    assert set(re.findall(r"`(?:GET|POST) (/api/\S+)`", manual)) == routes
    assert [key for key in call("series").json["series"][0] if f"`{key}`" not in manual] == []


def test_a_list_never_ends_quietly_because_its_place_was_erased(site, call, exam):
    exam.add(), exam.add()
    place = call("series?limit=1").json["next"]
    with site.store.write() as db:
        retention.erase(db, place)
    assert "erased" in call(f"series?after={place}").json["error"]


def test_a_scanner_with_no_live_image_has_no_last_image(site, call, exam):
    exam.add(origin=Origin.BACKFILL)
    assert call("scanners").json["scanners"] == [{"id": 1, "name": "MR1", "last_image": None}]
