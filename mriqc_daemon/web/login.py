"""Logging in and out, and choosing a password."""

import math
import re
import time

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlite_utils import Database

from mriqc_daemon.records.accounts import Account, Role
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import accounts, passes
from mriqc_daemon.store.passes import Kind, Pass
from mriqc_daemon.web import passwords
from mriqc_daemon.web.access import log_in, log_out, needs, public
from mriqc_daemon.web.context import account, audit, node
from mriqc_daemon.web.gateway import SIGNED_ON
from mriqc_daemon.web.links import LINK_HOURS

pages = Blueprint("login", __name__)

LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")


@pages.route("/login", methods=["GET", "POST"])
@public
def form() -> ResponseReturnValue:
    problem, back = None, request.args.get("next", "")
    if request.method == "POST":
        name = request.form.get("name", "").strip()
        if known := _authenticate(name, request.form.get("password", "")):
            log_in(known, "with a password")
            return redirect(back if LOCAL_PATH.fullmatch(back) else url_for("worklist.page"))
        problem = "The user name or the password is wrong."
    with node().store.read() as db:
        is_set_up = accounts.has_administrator(db)
    page = render_template("login.html", problem=problem, is_set_up=is_set_up)
    return page, 400 if problem else 200


@pages.post("/logout")
@needs(Role.RADIOGRAPHER)
def leave() -> ResponseReturnValue:
    log_out()
    return redirect(url_for(".form"))


@pages.post("/awake")
@needs(Role.RADIOGRAPHER)
def awake() -> ResponseReturnValue:
    """Pages call this on a key press, click or touch; getting here has kept the login alive."""
    return "", 204


@pages.route("/welcome/<secret>", methods=["GET", "POST"])
@public
def welcome(secret: str) -> ResponseReturnValue:
    problem = None
    with node().store.read() as db:
        invited = _invited(db, _link(db, Kind.PASSWORD_LINK, secret))
    if request.method == "POST":
        try:
            log_in(_accept(secret, _chosen_hash()), "with a one-time link")
            return redirect(url_for("worklist.page"))
        except UserError as error:
            problem = str(error)
    name = invited.name if invited else request.environ.get(SIGNED_ON)
    page = render_template("welcome.html", invited=invited, fixed_name=name, problem=problem)
    return page, 400 if problem else 200


@pages.get("/enter/<secret>")
@public
def enter(secret: str) -> ResponseReturnValue:
    with node().store.read() as db:
        holder = accounts.by_id(db, _link(db, Kind.ENTRY_LINK, secret).account_id)
    log_in(holder or abort(404), "with the demo's link")
    return redirect(url_for("worklist.page"))


@pages.route("/password", methods=["GET", "POST"])
@needs(Role.RADIOGRAPHER)
def password() -> ResponseReturnValue:
    problem = None
    if request.method == "POST":
        try:
            if not _authenticate(account().name, request.form.get("current", "")):
                raise UserError("The current password is wrong.")
            hashed = _chosen_hash()
        except UserError as error:
            problem = str(error)
        else:
            with node().store.write() as db:
                accounts.set_password_hash(db, account().id, hashed)
            log_in(account(), "after changing the password")
            flash("Your password is changed, and your other logins have ended.")
            return redirect(url_for("worklist.page"))
    return render_template("password.html", problem=problem), 400 if problem else 200


def _authenticate(name: str, given: str) -> Account | None:
    throttle = current_app.extensions.setdefault("throttle", passwords.Throttle())
    address = request.remote_addr or ""
    if wait_s := math.ceil(throttle.admit(name, address, time.time())):
        abort(429, f"Too many wrong tries. Try again in {wait_s} seconds.", retry_after=wait_s)
    with node().store.read() as db:
        known, hashed = accounts.by_name(db, name), accounts.password_hash(db, name)
    if passwords.matches(hashed, given):
        throttle.forgive(name, address)
        return known
    # What was typed for an unknown name may be a password, or a patient.
    audit("Gave a wrong password", f"for {known.name if known else 'an unknown name'}")
    return None


def _chosen_hash() -> str:
    chosen = request.form.get("password", "")
    if chosen != request.form.get("again"):
        raise UserError("The two passwords differ.")
    return passwords.hash_password(chosen)


def _link(db: Database, kind: Kind, secret: str) -> Pass:
    link = passes.find(db, kind, secret)
    if link is None or time.time() - link.created_at > LINK_HOURS * 3600:
        abort(404, "This link has been used, replaced or left too long. Ask for a new one.")
    return link


def _invited(db: Database, link: Pass) -> Account | None:
    """None for the link that makes the first administrator."""
    if link.account_id is None and accounts.has_administrator(db):
        abort(404, "This node has been set up already.")
    return accounts.by_id(db, link.account_id)


def _accept(secret: str, hashed: str) -> Account:
    with node().store.write() as db:
        link = _link(db, Kind.PASSWORD_LINK, secret)
        invited = _invited(db, link) or _first_administrator(db)
        passes.revoke(db, link.id)
        accounts.set_password_hash(db, invited.id, hashed)
    return invited


def _first_administrator(db: Database) -> Account:
    """Someone whom the proxy signs on can use no other account."""
    signed_on = request.environ.get(SIGNED_ON, "")
    if known := accounts.by_name(db, signed_on):
        promoted = Account(known.id, known.name, Role.ADMINISTRATOR, disabled=False)
        accounts.change(db, promoted)
        return promoted
    return accounts.add(db, signed_on or request.form.get("name", "").strip(), Role.ADMINISTRATOR)
