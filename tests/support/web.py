"""The pages over a store, with no listener and no worker."""

import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import pytest
from flask import Flask
from flask.testing import FlaskClient
from markupsafe import Markup

from mriqc_daemon.config import Config
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import accounts, audit, passes
from mriqc_daemon.store.directory import NodeStore
from mriqc_daemon.web.app import create_app
from mriqc_daemon.web.server import HttpServer


@dataclass
class Site:
    node: Node
    app: Flask

    @property
    def store(self):
        return self.node.store

    def account(self, role=Role.RADIOGRAPHER):
        """Named after its role."""
        with self.store.write() as db:
            return accounts.by_name(db, role) or accounts.add(db, str(role), Role(role))

    def issue(self, kind, role=Role.RADIOGRAPHER):
        account = self.account(role)
        with self.store.write() as db:
            return passes.issue(db, kind, time.time(), account_id=account.id)

    def visitor(self):
        return self.app.test_client()

    def client(self, role=Role.RADIOGRAPHER):
        """Logged in."""
        client = self.visitor()
        with client.session_transaction() as session:
            session["login"] = self.issue(passes.Kind.LOGIN, role)
        return client

    def answer(self, series_id, choice, **fields):
        """As the series page sends it."""
        client = self.client()
        page = client.get(f"/series/{series_id}").text
        form = {"choice": choice, "seen": field(page, "seen"), **fields}
        return client.post(f"/series/{series_id}/answer", data=form)

    def audit(self):
        """Oldest first."""
        with self.store.read() as db:
            return list(audit.newest(db, 1000).values())[::-1]


def field(page, name):
    return page.partition(f'"{name}" value="')[2].partition('"')[0]


def words(page):
    """What a person reads."""
    return Markup(page).striptags()


class FormClient(FlaskClient):
    """`post` sends the CSRF token, as the pages' forms do; `open(method="POST")` does not."""

    def post(self, *args, headers=None, **kwargs):
        page = self.get("/login", headers=headers).text
        token = field(page, "csrf_token")
        return super().post(*args, headers={"X-CSRFToken": token, **(headers or {})}, **kwargs)


@contextmanager
def open_site(folder, **settings):
    config = Config(data_dir=folder, **{"dicom": {"port": 0}} | settings)
    with closing(NodeStore(folder)) as store:
        node = Node(config, store)
        app = create_app(node)
        app.testing, app.test_client_class = True, FormClient
        with closing(node.listener.socket):
            yield Site(node, app)


@pytest.fixture
def site(tmp_path):
    with open_site(tmp_path / "data") as opened:
        yield opened


@contextmanager
def serving(site):
    """The real HTTP server, on a node that claims a ready worker. Yields the server."""
    site.node.problems = list
    server = HttpServer(site.node.config.http.model_copy(update={"port": 0}), site.app)
    server.start()
    try:
        yield server
    finally:
        server.stop()
