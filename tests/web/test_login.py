import pytest

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import accounts
from mriqc_daemon.web import links
from mriqc_daemon.web.passwords import Throttle
from tests.support.node import run
from tests.support.web import open_site

PASSWORD = "café au lait at noon"
CHOSEN = {"password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def chief(site):
    """The first administrator, logged in."""
    client = site.visitor()
    assert (
        client.post(links.setup_path(site.store), data={"name": "chief", **CHOSEN}).location == "/"
    )
    return client


def log_in(site, name="chief", password=PASSWORD, path="/login"):
    return site.visitor().post(path, data={"name": name, "password": password})


def test_the_set_up_link_works_once(site):
    replaced, path = links.setup_path(site.store), links.setup_path(site.store)
    client = site.visitor()
    assert "no administrator yet" in client.get("/login").text
    assert client.get(replaced).status_code == 404
    client.post(path, data={"name": "chief", **CHOSEN})
    assert client.get("/admin/accounts").status_code == 200
    assert site.visitor().post(path, data={"name": "second", **CHOSEN}).status_code == 404
    assert links.setup_path(site.store) is None
    with site.store.read() as db:
        assert accounts.password_hash(db, "chief").startswith("$argon2id$")
        assert path.rpartition("/")[2] not in "".join(db.conn.iterdump())


def test_the_set_up_link_dies_with_age_or_with_an_administrator(site):
    path = links.setup_path(site.store)
    with site.store.write() as db:
        db.execute("UPDATE passes SET created_at = created_at - 73 * 3600")
    assert site.visitor().get(path).status_code == 404
    path = links.setup_path(site.store)
    site.account(Role.ADMINISTRATOR)
    assert site.visitor().get(path).status_code == 404


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        ({"password": "short", "again": "short"}, "12 to 256"),
        ({"password": "a" * 20, "again": "a" * 20}, "too few characters"),
        ({"again": "something else entirely"}, "differ"),
        ({"name": "two\nlines"}, "printable"),
    ],
)
def test_a_poor_choice_is_explained_and_the_link_survives(site, form, problem):
    path, client = links.setup_path(site.store), site.visitor()
    assert problem in client.post(path, data={"name": "chief", **CHOSEN, **form}).text
    assert client.get(path).status_code == 200


def test_logging_in_forgives_case_and_composed_accents(site, chief):
    assert log_in(site, " Chief ", PASSWORD.replace("é", "e\u0301")).location == "/"
    wrong, unknown = log_in(site, password="wrong"), log_in(site, "Typed^Patient")
    assert wrong.status_code == unknown.status_code == 400
    assert [entry.detail for entry in site.audit()[-2:]] == ["for chief", "for an unknown name"]


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/series/4", "/series/4"), ("//example.org", "/"), ("/\\example.org", "/"), ("/%09/x", "/")],
)
def test_a_login_returns_only_to_this_node(site, chief, asked, reached):
    assert log_in(site, path=f"/login?next={asked}").location == reached


def test_guessing_is_throttled_even_for_the_right_password(site, chief):
    assert [log_in(site, password="wrong").status_code for _ in range(6)] == [400] * 5 + [429]
    refused = log_in(site)
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0


def test_the_wait_doubles_and_spares_other_desks():
    throttle = Throttle()
    assert [throttle.admit("ann", "desk", 1) for _ in range(6)] == [0] * 5 + [15]
    assert [throttle.admit("ANN", "desk", 16) for _ in range(2)] == [0, 30]
    assert throttle.admit("ann", "console", 16) == throttle.admit("bob", "desk", 16) == 0
    throttle.forgive("ann", "desk")
    assert throttle.admit("ann", "desk", 16) == 0


def test_spreading_guesses_over_names_or_desks_does_not_help():
    throttle = Throttle()
    assert [throttle.admit(f"name{n}", "desk", 1) for n in range(31)][-2:] == [0, 15]
    assert [throttle.admit("ann", f"desk{n}", 1) for n in range(21)][-2:] == [0, 15]


def test_logging_out_voids_a_copy_of_the_cookie(site, chief):
    copy = site.visitor()
    copy.set_cookie("mriqc", chief.get_cookie("mriqc").value)
    assert copy.get("/").status_code == 200
    chief.post("/logout")
    assert copy.get("/").status_code == 302


def test_a_new_password_ends_the_other_logins(site, chief):
    other = site.visitor()
    other.post("/login", data={"name": "chief", "password": PASSWORD})
    new = dict.fromkeys(CHOSEN, "tea with lemon at five")
    assert "is wrong" in chief.post("/password", data={"current": "guess", **new}).text
    chief.post("/password", data={"current": PASSWORD, **new})
    assert (chief.get("/").status_code, other.get("/").status_code) == (200, 302)
    assert (log_in(site).status_code, log_in(site, password=new["again"]).status_code) == (400, 302)


def test_a_restart_logs_nobody_out(tmp_path):
    with open_site(tmp_path) as site:
        cookie = site.client().get_cookie("mriqc").value
    with open_site(tmp_path) as site:
        client = site.visitor()
        client.set_cookie("mriqc", cookie)
        assert client.get("/").status_code == 200


def test_the_demo_link_logs_straight_in(site):
    page = site.visitor().get(links.demo_path(site.store), follow_redirects=True)
    assert "No images have come yet" in page.text
    assert log_in(site, "demo", "").status_code == 400


def test_the_user_command_lets_a_locked_out_administrator_back_in(site, chief):
    where = ("--data-dir", site.store.root)
    path = run("user", "chief", *where).stdout.strip()
    assert chief.get("/").status_code == 302 and log_in(site).status_code == 400
    site.visitor().post(path, data=CHOSEN)
    assert log_in(site).status_code == 302
    assert "Give --role" in run("user", "new", *where).stderr
    assert "no administrator" in run("user", "chief", "--role", "physicist", *where).stderr
    assert run("user", "new", "--role", "physicist", *where).stdout.startswith("/welcome/")
