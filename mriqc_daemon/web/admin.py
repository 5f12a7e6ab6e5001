"""Accounts, display links, API tokens and the audit log."""

import time
from collections.abc import Iterator
from dataclasses import replace

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from sqlite_utils import Database
from werkzeug import Response

from mriqc_daemon.records.accounts import Account, Role
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import accounts, passes
from mriqc_daemon.store import audit as audit_log
from mriqc_daemon.store.passes import Kind
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import account, audit, audit_view, node, scanner_names
from mriqc_daemon.web.export import csv_download
from mriqc_daemon.web.filters import whole_number
from mriqc_daemon.web.formats import stamp
from mriqc_daemon.web.links import LINK_HOURS, password_path

pages = Blueprint("admin", __name__, url_prefix="/admin")

ENTRIES_A_PAGE = 100
MAX_LABEL_LENGTH = 64


@pages.errorhandler(UserError)
def refuse(error: UserError) -> Response:
    flash(str(error), "error")
    return redirect(url_for(".keys" if request.path.startswith("/admin/keys") else ".people"))


@pages.get("/accounts")
@needs(Role.ADMINISTRATOR, menu="Access")
def people() -> str:
    with node().store.read() as db:
        everyone = accounts.everyone(db)
    issued = session.pop("issued", None)
    return render_template("accounts.html", people=everyone, roles=list(Role), issued=issued)


@pages.post("/accounts")
@needs(Role.ADMINISTRATOR)
def add_account() -> Response:
    with node().store.write() as db:
        added = accounts.add(db, request.form.get("name", "").strip(), _role())
        audit("Added an account", f"{added.name}, {added.role}", db=db)
        _show_password_link(db, added)
    return redirect(url_for(".people"))


@pages.post("/accounts/<int:account_id>")
@needs(Role.ADMINISTRATOR)
def change_account(account_id: int) -> Response:
    action = request.form.get("action")
    with node().store.write() as db:
        before = accounts.by_id(db, account_id) or abort(404)
        if action == "reset":
            if before.id == account().id or before.disabled:
                raise UserError("Only another person’s account, while in use, can be reset here.")
            audit("Reset a password", before.name, db=db)
            _show_password_link(db, before)
        else:
            disabled = {"disable": True, "enable": False}.get(action or "", before.disabled)
            after = replace(
                before, role=_role() if action == "role" else before.role, disabled=disabled
            )
            accounts.change(db, after)
            standing = "disabled" if disabled else after.role
            audit("Changed an account", f"{after.name}, now {standing}", db=db)
            flash(f"{after.name} is now {standing}.")
    return redirect(url_for(".people"))


@pages.get("/keys")
@needs(Role.ADMINISTRATOR)
def keys() -> str:
    with node().store.read() as db:
        return render_template(
            "keys.html",
            displays=passes.of_kind(db, Kind.DISPLAY),
            tokens=passes.of_kind(db, Kind.TOKEN),
            scanners=scanner_names(db),
            people={one.id: one for one in accounts.everyone(db) if not one.disabled},
            issued=session.pop("issued", None),
        )


@pages.post("/keys/displays")
@needs(Role.ADMINISTRATOR)
def add_display() -> Response:
    label, scanner_id = _label(), whole_number(request.form, "scanner")
    with node().store.write() as db:
        if scanner_id not in scanner_names(db):
            raise UserError("Choose a scanner.")
        secret = passes.issue(db, Kind.DISPLAY, time.time(), scanner_id=scanner_id, label=label)
        audit("Made a display link", label, db=db)
    _show_once(f"Open this link on the screen “{label}”.", _address(f"/display/{secret}"))
    return redirect(url_for(".keys"))


@pages.post("/keys/tokens")
@needs(Role.ADMINISTRATOR)
def add_token() -> Response:
    label = _label()
    with node().store.write() as db:
        holder = accounts.by_id(db, whole_number(request.form, "account"))
        if holder is None or holder.disabled:
            raise UserError("Choose an account.")
        secret = passes.issue(db, Kind.TOKEN, time.time(), account_id=holder.id, label=label)
        audit("Made an API token", f"{label}, for {holder.name}", db=db)
    _show_once(f"This is the token “{label}”.", secret)
    return redirect(url_for(".keys"))


@pages.post("/keys/<int:pass_id>/revoke")
@needs(Role.ADMINISTRATOR)
def revoke(pass_id: int) -> Response:
    with node().store.write() as db:
        listed = passes.of_kind(db, Kind.DISPLAY) + passes.of_kind(db, Kind.TOKEN)
        key = next((key for key in listed if key.id == pass_id), None) or abort(404)
        passes.revoke(db, key.id)
        audit(f"Revoked {'a display link' if key.scanner_id else 'an API token'}", key.label, db=db)
    flash(f"“{key.label}” no longer works.")
    return redirect(url_for(".keys"))


@pages.get("/audit")
@needs(Role.ADMINISTRATOR)
def log() -> str:
    audit_view("Read the audit log")
    entries = _entries(ENTRIES_A_PAGE, whole_number(request.args, "before"))
    older = min(entries) if len(entries) == ENTRIES_A_PAGE else None
    return render_template("audit.html", entries=entries.values(), older=older)


@pages.get("/audit.csv")
@needs(Role.ADMINISTRATOR)
def export_log() -> Response:
    audit("Exported the audit log")

    def rows(entries: dict[int, audit_log.Entry]) -> Iterator[tuple[object, ...]]:
        while entries:
            for e in entries.values():
                yield stamp(e.at), e.account, e.address, e.action, e.detail, e.series_id
            entries = _entries(1000, min(entries))

    header = ("time", "account", "address", "action", "detail", "series")
    return csv_download("audit", header, rows(_entries(1000, None)))


def _entries(limit: int, before_id: int | None) -> dict[int, audit_log.Entry]:
    name, series_id = request.args.get("account", "").strip(), whole_number(request.args, "series")
    with node().store.read() as db:
        return audit_log.newest(db, limit, before_id=before_id, account=name, series_id=series_id)


def _role() -> Role:
    if request.form.get("role") not in list(Role):
        raise UserError("Choose a role.")
    return Role(request.form["role"])


def _label() -> str:
    label = " ".join(request.form.get("label", "").split())
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise UserError(f"Say what it is for, in at most {MAX_LABEL_LENGTH} characters.")
    return label


def _show_password_link(db: Database, holder: Account) -> None:
    text = f"With this link {holder.name} can choose a password, once, within {LINK_HOURS} hours."
    _show_once(text, _address(password_path(db, holder)))


def _address(path: str) -> str:
    return str(node().config.http.url or request.host_url).rstrip("/") + path


def _show_once(text: str, secret: str) -> None:
    session["issued"] = {"text": text, "secret": secret}
