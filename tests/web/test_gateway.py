"""Host names, the proxy and TLS."""

import socket
import ssl
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection

import pytest
import trustme

from mriqc_daemon.config import load_config
from mriqc_daemon.monitoring import monitoring_pages
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.web import links
from mriqc_daemon.web import server as http_server
from tests.support.web import field, open_site, serving

URL = "https://qc.example.org"
ELSEWHERE = {"REMOTE_ADDR": "192.0.2.9"}


def behind_proxy(folder, **proxy):
    return open_site(folder, http={"url": URL, "proxy": {"addresses": ["127.0.0.1"], **proxy}})


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        ('host = "0.0.0.0"', r"needs \[http.tls\] or \[http.proxy\]"),
        ('proxy.addresses = ["10.0.0.1"]', "a proxy needs url"),
        ('url = "http://qc.example.org"\nproxy.addresses = ["10.0.0.1"]', "https://"),
        (f'url = "{URL}/qc"', "no path"),
    ],
)
def test_an_exposed_node_needs_tls_or_a_proxy(tmp_path, toml, problem):
    (tmp_path / "a.toml").write_text(f"[http]\n{toml}")
    with pytest.raises(UserError, match=problem):
        load_config(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8080", 200), ("127.0.0.1", 200), ("[::1]:80", 200), ("example.org", 421)],
)
def test_on_loopback_a_foreign_name_is_refused(site, host, status):
    assert site.visitor().get("/login", headers={"Host": host}).status_code == status


def test_only_the_proxy_gets_pages_but_anyone_gets_metrics(tmp_path):
    with behind_proxy(tmp_path, user_header="X-User") as site:
        site.app.register_blueprint(monitoring_pages(site.node))
        named = {"X-User": site.account().name}
        assert site.visitor().get("/", headers=named).status_code == 200
        assert site.visitor().get("/", headers=named, environ_base=ELSEWHERE).status_code == 403
        assert site.visitor().get("/metrics", environ_base=ELSEWHERE).status_code == 200
        assert site.visitor().get("/", headers={"X-User": "stranger"}).status_code == 403
        assert site.visitor().get("/").status_code == 302


def test_the_proxy_can_bring_new_people_and_says_where_they_are(tmp_path):
    with behind_proxy(tmp_path, user_header="X-User", default_role="radiographer") as site:
        headers = {"X-User": "new", "X-Forwarded-For": "192.0.2.1, 192.0.2.2"}
        client = site.visitor()
        token = field(client.get(f"{URL}/", headers=headers).text, "csrf_token")
        headers |= {"X-CSRFToken": token, "Referer": URL}
        assert client.open(f"{URL}/awake", method="POST", headers=headers).status_code == 204
        assert client.get("/admin/accounts", headers=headers).status_code == 403
        assert {(e.account, e.address) for e in site.audit()} == {("new", "192.0.2.2")}


@pytest.mark.parametrize("has_visited", [False, True])
def test_the_set_up_link_makes_whoever_is_signed_on_the_administrator(tmp_path, has_visited):
    with behind_proxy(tmp_path, user_header="X-User", default_role="radiographer") as site:
        link, client = URL + links.setup_path(site.store), site.visitor()
        headers = {"X-User": "ana", "Referer": URL}
        if has_visited:
            client.get(f"{URL}/", headers=headers)
        page = client.get(link, headers=headers).text
        assert field(page, "name") == "ana"
        form = dict.fromkeys(("password", "again"), "three plain words")
        form |= {"name": "chief", "csrf_token": field(page, "csrf_token")}
        client.open(link, method="POST", data=form, headers=headers)
        assert client.get(f"{URL}/admin/accounts", headers=headers).status_code == 200


def test_headers_mean_nothing_unless_declared(site, tmp_path):
    headers = {"X-User": site.account(Role.ADMINISTRATOR).name, "X-Forwarded-For": "192.0.2.1"}
    assert site.visitor().get("/", headers=headers).status_code == 302
    site.client().get("/", headers=headers)
    assert site.audit()[-1].address == "127.0.0.1"
    with behind_proxy(tmp_path / "other") as proxied:
        proxied.account(Role.ADMINISTRATOR)
        assert proxied.visitor().get("/", headers=headers).status_code == 302


def test_a_header_spelt_with_underscores_is_not_the_proxys(tmp_path):
    with behind_proxy(tmp_path, user_header="X-User") as site, serving(site) as server:
        names = {"X-User": site.account().name, "X_User": site.account(Role.ADMINISTRATOR).name}
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as proxy:
            proxy.request("GET", "/admin/accounts", headers=names)
            assert proxy.getresponse().status == 403


def test_tls_serves_while_another_client_stays_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(http_server, "TIMEOUT_S", 600)
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    tls = {"tls": {"certificate": tmp_path / "pem"}}
    with open_site(tmp_path / "data", http=tls) as site, serving(site) as server:
        assert server.url.startswith("https://127.0.0.1:")
        address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        with closing(HTTPConnection(*address)) as plain, pytest.raises(OSError):
            plain.request("GET", "/login")
            plain.getresponse()
        secure = HTTPSConnection(*address, context=context, timeout=60)
        with socket.create_connection(address), closing(secure):
            for _ in range(2):  # on one connection
                secure.request("GET", "/login")
                response = secure.getresponse()
                assert b"Log in" in response.read()
        cookie = response.headers["Set-Cookie"]
        assert cookie.startswith("__Host-") and "Secure" in cookie and "HttpOnly" in cookie


def test_a_missing_certificate_is_named(tmp_path):
    with (
        open_site(tmp_path, http={"tls": {"certificate": tmp_path / "gone.pem"}}) as site,
        pytest.raises(UserError, match=r"gone\.pem"),
        serving(site),
    ):
        pass
