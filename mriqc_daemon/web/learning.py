"""The physicist's pages: coverage, alerts, one protocol, and its baselines' reports."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from mriqc_daemon.pipeline.learning import figures
from mriqc_daemon.pipeline.learning.contact_sheet import contact_sheet
from mriqc_daemon.pipeline.learning.coverage import Stage, standings
from mriqc_daemon.pipeline.learning.decisions import Physicist, find_version
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.baseline import SEVERITIES, State
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import alerts, baselines, coverage, curation, protocols, references
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import account, audit, audit_view, node, scanner_names
from mriqc_daemon.web.filters import calendar_day, whole_number

pages = Blueprint("learning", __name__)

PROTOCOL = "/protocols/<int:protocol_id>"
VERSION = f"{PROTOCOL}/versions/<int:number>"


@pages.get("/protocols", endpoint="coverage")
@needs(Role.PHYSICIST, menu="Protocols")
def coverage_page() -> str:
    settings, by_scanner = node().config.learning, defaultdict(list)
    with node().store.read() as db:
        found = standings(db, settings.patients)
        for each in sorted(found, key=lambda s: (list(Stage).index(s.stage), -s.patients)):
            recent = coverage.activity(db, each.protocol.id)
            by_scanner[each.protocol.scanner_id].append((each, recent))
        return render_template(
            "learning/coverage.html",
            standings=found,
            by_scanner=sorted(by_scanner.items()),
            titles={each.protocol.id: each.protocol.title for each in found},
            scanners=scanner_names(db),
            alerts=alerts.open_alerts(db),
            used_mb=references.total_bytes(db) >> 20,
            settings=settings,
        )


@pages.get(PROTOCOL)
@needs(Role.PHYSICIST)
def protocol(protocol_id: int) -> str:
    with node().store.read() as db:
        shown = protocols.by_id(db, protocol_id) or abort(404)
        found = standings(db, node().config.learning.patients)
        siblings = {s.protocol.id: s for s in found if s.protocol.scanner_id == shown.scanner_id}
        return render_template(
            "learning/protocol.html",
            protocol=shown,
            standing=siblings.pop(protocol_id),
            others=[each.protocol for each in siblings.values()],
            recent=coverage.activity(db, protocol_id),
            weeks=coverage.weekly_flags(db, protocol_id),
            budget=node().config.scoring.false_alarm_rate,
            versions=baselines.of_protocol(db, protocol_id)[::-1],
            parts=curation.parts(db, protocol_id),
            alerts=[alert for alert in alerts.open_alerts(db) if alert.protocol_id == protocol_id],
            titles={protocol_id: shown.title},
            scanners=scanner_names(db),
        )


@pages.get(f"{PROTOCOL}/versions")
@needs(Role.PHYSICIST)
def current_report(protocol_id: int) -> Response:
    with node().store.read() as db:
        number = find_version(db, protocol_id, None).number
    return redirect(url_for(".report", protocol_id=protocol_id, number=number))


@pages.get(VERSION)
@needs(Role.PHYSICIST)
def report(protocol_id: int, number: int) -> str:
    """Beside the live version, or beside the one that `against` names."""
    with node().store.read() as db:
        versions = {each.number: each for each in baselines.of_protocol(db, protocol_id)}
        shown = versions.pop(number, None) or abort(404)
        live = next((n for n, each in versions.items() if each.state is State.LIVE), 0)
        other = versions.get(request.args.get("against", live, type=int))
        compared = [shown, other] if other else [shown]
        return render_template(
            "learning/report.html",
            protocol=protocols.by_id(db, protocol_id),
            shown=shown,
            compared=compared,
            others=[each for each in versions.values() if each.label],
            pictures=len(references.of_baseline(db, shown.id)),
            figures=figures,
            severities=SEVERITIES,
        )


@pages.get(f"{VERSION}/references.png")
@needs(Role.PHYSICIST)
def sheet(protocol_id: int, number: int) -> Response:
    with node().store.read() as db:
        version = find_version(db, protocol_id, number)
    audit_view("Saw a baseline's references", f"protocol {protocol_id}, version {number}")
    return Response(contact_sheet(node().store, version.id), mimetype="image/png")


@pages.post(PROTOCOL)
@needs(Role.PHYSICIST)
def change(protocol_id: int) -> Response:
    form, next_id = request.form, protocol_id
    with _deciding() as physicist:
        match form.get("action"):
            case "name":
                physicist.name(protocol_id, form["name"])
            case "merge":
                physicist.merge(protocol_id, into := _number("into"))
                next_id = into
            case "split":
                next_id = physicist.split(protocol_id, form["part"])
            case "ignore" | "heed" as action:
                physicist.ignore(protocol_id, action == "ignore")
            case "approve":
                physicist.approve(protocol_id, _number("number"))
            case "roll_back":
                physicist.roll_back(protocol_id)
            case "relearn":
                physicist.relearn_from_day(protocol_id, calendar_day(form, "since"))
            case _:
                abort(400)
    return redirect(url_for(".protocol", protocol_id=next_id))


@pages.post("/alerts/<int:alert_id>")
@needs(Role.PHYSICIST)
def answer(alert_id: int) -> Response:
    with _deciding() as physicist:
        actions = {"relearn": physicist.relearn_after, "dismiss": physicist.dismiss}
        (actions.get(request.form["action"]) or abort(400))(alert_id)
    return redirect(url_for(".coverage"))


@contextmanager
def _deciding() -> Iterator[Physicist]:
    """A refusal undoes the change, and is shown on the page that it came from."""
    try:
        with node().store.write() as db:
            physicist = Physicist(node().store, db, account().name)
            yield physicist
            audit(*physicist.deed, db=db)
        flash("{}: {}.".format(*physicist.deed))
    except UserError as error:
        flash(str(error), "error")


def _number(field: str) -> int:
    return whole_number(request.form, field) or abort(400)
