import re

import pytest

from mriqc_daemon.monitoring import monitoring_pages
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store.passes import Kind
from mriqc_daemon.web.access import rule_of
from tests.support.exams import MOTION, Exam
from tests.support.volumes import head
from tests.support.web import words

OPEN_TO_ALL = {
    "static",
    "monitoring.metrics",
    "monitoring.healthz",
    "login.form",
    "login.welcome",
    "login.enter",
    "display.page",
    "display.poll",
}


def every_request(app):
    """(endpoint, method, path) for the whole route table, aimed at the rows numbered 1."""
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<[^>]+>", "1", rule.rule.replace("<int:start>", "0"))
        for method in sorted(rule.methods - {"OPTIONS"}):
            yield rule.endpoint, method, path


def age_logins(site, minutes):
    with site.store.write() as db:
        db.execute("UPDATE passes SET used_at = used_at - ?", [minutes * 60])


def test_every_route_needs_a_login_but_for_the_listed_few(site):
    site.app.register_blueprint(monitoring_pages(site.node))
    Exam(site.store, "Secret^Sam", "PRIVATE7").add(MOTION, volume=head(side=32))
    requests = list(every_request(site.app))
    assert {endpoint for endpoint, *_ in requests} > OPEN_TO_ALL | {"images.slices", "api.answer"}
    for endpoint, method, path in requests:
        response = site.visitor().open(path, method=method)
        assert "Secret" not in response.text and "PRIVATE7" not in response.text
        if endpoint not in OPEN_TO_ALL:
            is_sent_to_login = response.status_code == 302 and response.location[:6] == "/login"
            assert is_sent_to_login or response.status_code == 401, (method, path)


@pytest.mark.parametrize("role", [Role.RADIOGRAPHER, Role.PHYSICIST])
def test_a_role_opens_nothing_above_it(site, role):
    client, account = site.client(role), site.account(role)
    bearer = {"Authorization": f"Bearer {site.issue(Kind.TOKEN, role)}"}
    with site.app.app_context():
        rules = {endpoint: rule_of(endpoint) for endpoint in site.app.view_functions}
    assert all(rules.values()), "a view declares nobody"
    refused = set()
    for endpoint, method, path in every_request(site.app):
        if rules[endpoint].role and not account.may(rules[endpoint].role):
            assert client.open(path, method=method, headers=bearer).status_code == 403
            refused.add(endpoint)
    assert {e for e in rules if e.startswith("admin.")} <= refused
    assert ("worklist.export" in refused) == (role is Role.RADIOGRAPHER)


def test_a_view_that_declares_nothing_is_open_to_nobody(site):
    site.app.add_url_rule("/forgotten", view_func=lambda: "patients")
    assert site.client(Role.ADMINISTRATOR).get("/forgotten").status_code == 403


def test_no_form_is_taken_without_its_token(site, exam):
    exam.add(MOTION)
    client = site.client(Role.ADMINISTRATOR)
    posts = [(e, path) for e, method, path in every_request(site.app) if method == "POST"]
    assert len(posts) > 10
    for endpoint, path in posts:
        response = client.open(path, method="POST", data={"choice": "nothing_wrong"})
        if endpoint.startswith("api."):
            assert response.status_code == 401
        else:
            assert response.status_code == 400 and "out of date" in response.text, path


def test_the_menu_lists_only_what_the_role_may_open(site):
    def menu(role):
        return words(re.search("<nav.*?</nav>", site.client(role).get("/").text, re.S)[0])

    assert menu(Role.RADIOGRAPHER).startswith("Worklist")
    assert "Access" in menu(Role.ADMINISTRATOR) and "Access" not in menu(Role.PHYSICIST)


def test_polling_keeps_no_login_alive(site, exam):
    key = exam.add(MOTION, volume=head(side=32))
    client = site.client()
    age_logins(site, 40)
    assert client.post("/worklist").status_code == 200
    for part in ("live", "thumbnail.jpg", "slices/0-1"):
        assert client.get(f"/series/{key}/{part}").status_code == 200
    age_logins(site, 21)
    assert client.post("/worklist").status_code == 401
    assert client.get("/?scanner=1").location == "/login?next=/?scanner%3D1"


def test_a_person_keeps_it_alive(site):
    client = site.client()
    age_logins(site, 40)
    assert client.post("/awake").status_code == 204
    age_logins(site, 40)
    assert client.get("/").status_code == 200


def test_pages_are_strict_and_never_cached(site, exam):
    key = exam.add(MOTION, volume=head(side=32))
    for path in ("/", f"/series/{key}", f"/series/{key}/thumbnail.jpg", "/login", "/missing"):
        headers = site.client().get(path).headers
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "path",
    ["/?date=soon", "/?status=great", "/?scanner=-1", "/?page=9999", "/series/" + "9" * 30],
)
def test_a_bad_address_gets_a_page_that_says_so(site, path):
    response = site.client().get(path)
    assert response.status_code in (400, 404) and "Go to the worklist" in response.text
