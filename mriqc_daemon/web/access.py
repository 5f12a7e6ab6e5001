"""Who may open which view. One that declares nothing is open to nobody."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, current_app, g, redirect, request, session, url_for
from flask_wtf.csrf import CSRFProtect
from werkzeug import Response

from mriqc_daemon.records.accounts import Account, Role
from mriqc_daemon.store import accounts, passes
from mriqc_daemon.store.passes import Kind
from mriqc_daemon.web.context import audit, audit_view, node
from mriqc_daemon.web.gateway import SIGNED_ON

View = TypeVar("View", bound=Callable[..., Any])

TOUCH_INTERVAL_S = 30

csrf = CSRFProtect()


@dataclass(frozen=True)
class Rule:
    role: Role | None
    """None needs no login."""
    menu: str | None = None
    polled: bool = False

    def __call__(self, view: View) -> View:
        vars(view)["rule"] = self
        return view


public = Rule(None)


def needs(role: Role, *, menu: str | None = None, polled: bool = False) -> Rule:
    """Opens a view to this role and those above it.

    `menu` lists it in the navigation. A `polled` view is fetched by scripts with nobody there,
    so it keeps no login alive and redirects nowhere.
    """
    return Rule(role, menu, polled)


def rule_of(endpoint: str) -> Rule | None:
    if endpoint == "static" or endpoint.startswith("monitoring."):
        return public
    return getattr(current_app.view_functions[endpoint], "rule", None)


def menu() -> dict[str, str]:
    """The titles of the pages that the person asking may open, by endpoint."""
    rules = {endpoint: rule_of(endpoint) for endpoint in current_app.view_functions}
    return {
        endpoint: rule.menu
        for endpoint, rule in rules.items()
        if rule and rule.menu and rule.role and g.get("account") and g.account.may(rule.role)
    }


def guard() -> Response | None:
    """Runs before every request."""
    if request.endpoint is None:  # it will be answered 404 or 405
        g.account = _by_login(keep_alive=False)
        return None
    rule = rule_of(request.endpoint) or abort(403)
    is_api = request.blueprint == "api"
    if rule.role:
        g.account = _by_token() if is_api else _by_proxy() or _by_login(not rule.polled)
        if g.account is None:
            if is_api or rule.polled:
                abort(401)
            back = request.full_path.rstrip("?") if request.method == "GET" else None
            return redirect(url_for("login.form", next=back))
        if not g.account.may(rule.role):
            audit_view("Was refused a page", request.endpoint)
            abort(403, f"This page is for the {rule.role} role.")
    if not is_api:  # which takes no cookie
        csrf.protect()
    return None


def log_in(account: Account, how: str) -> None:
    now, g.account = time.time(), account
    with node().store.write() as db:
        passes.revoke_unused(db, Kind.LOGIN, now - _idle_s())
        secret = passes.issue(db, Kind.LOGIN, now, account_id=account.id)
        audit("Logged in", how, db=db)
    session.clear()
    session["login"] = secret


def log_out() -> None:
    with node().store.write() as db:
        if login := passes.find(db, Kind.LOGIN, session.get("login", "")):
            passes.revoke(db, login.id)
        audit("Logged out", db=db)
    session.clear()


def _idle_s() -> float:
    return node().config.http.idle_minutes * 60


def _by_login(keep_alive: bool) -> Account | None:
    return _holder(Kind.LOGIN, session.get("login", ""), _idle_s(), keep_alive)


def _by_token() -> Account | None:
    token = request.authorization.token if request.authorization else None
    return _holder(Kind.TOKEN, token or "", float("inf"), keep_alive=True)


def _holder(kind: Kind, secret: str, idle_s: float, keep_alive: bool) -> Account | None:
    now, store = time.time(), node().store
    with store.read() as db:
        shown = passes.find(db, kind, secret)
        if shown is None or now - shown.used_at > idle_s:
            return None
        holder = accounts.by_id(db, shown.account_id)
    if keep_alive and now - shown.used_at > min(TOUCH_INTERVAL_S, idle_s / 10):
        with suppress(sqlite3.OperationalError), store.write() as db:  # the disk may be full
            passes.touch(db, shown.id, now)
    return holder


def _by_proxy() -> Account | None:
    name, proxy = request.environ.get(SIGNED_ON), node().config.http.proxy
    if not (name and proxy):
        return None
    with node().store.read() as db:
        named = accounts.by_name(db, name)
    if named is None and proxy.default_role:
        with node().store.write() as db:
            named = g.account = accounts.by_name(db, name) or accounts.add(
                db, name, proxy.default_role
            )
            audit("Was given an account", f"{named.role}, by the proxy", db=db)
    if named is None or named.disabled:
        abort(403, "You are signed on, but have no account here. Ask an administrator for one.")
    g.by_proxy = True
    return named
