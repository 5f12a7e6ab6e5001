"""The page of one series, and its answer."""

from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, flash, redirect, render_template, request, url_for
from sqlite_utils import Database
from werkzeug import Response

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.advice import NOT_LOOKED_FOR
from mriqc_daemon.records.answers import MAX_NOTE_LENGTH, Choice
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Verdict
from mriqc_daemon.records.wording import describe
from mriqc_daemon.store import answers, outbox, protocols, series
from mriqc_daemon.store.worklist import Item
from mriqc_daemon.web import live
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.answering import choices_for, findings_digest, give_answer, live_item
from mriqc_daemon.web.comparison import companions
from mriqc_daemon.web.context import audit_view, node, scanner_names
from mriqc_daemon.web.images import VIEWED, pane_of, tabs_of, wanted_source
from mriqc_daemon.web.present import Present
from mriqc_daemon.web.states import state_of

pages = Blueprint("series", __name__)

KEYS = {choice: str(number) for number, choice in enumerate(Choice, 1)}
WITHDRAW = "withdraw"


@pages.get("/series/<int:series_id>")
@needs(Role.RADIOGRAPHER)
def page(series_id: int) -> str:
    content = live.draw_now(partial(_draw, series_id), _scanner_of(series_id))
    audit_view(VIEWED, series_id=series_id, always=True)
    return render_template("series.html", series_id=series_id, content=content)


@pages.get("/series/<int:series_id>/live")
@needs(Role.RADIOGRAPHER, polled=True)
def poll(series_id: int) -> dict[str, Any]:
    scanner_id = _scanner_of(series_id)
    audit_view(VIEWED, series_id=series_id)
    return live.update(partial(_draw, series_id), scanner_id)


@pages.post("/series/<int:series_id>/answer")
@needs(Role.RADIOGRAPHER)
def answer(series_id: int) -> Response:
    form, here = request.form, redirect(url_for(".page", series_id=series_id))
    if form.get("choice") not in (*Choice, WITHDRAW):
        raise UserError("That is not one of the answers.")
    choice = None if form["choice"] == WITHDRAW else Choice(form["choice"])
    whole_exam = "whole_exam" in form and bool(choice and choice.can_cover_exam)
    note = form.get("note", "") if choice else ""
    try:
        item = give_answer(series_id, choice, whole_exam, note, form.get("seen", ""))
    except UserError as error:
        flash(str(error), "error")
        return here
    if choice is None:
        return here
    scope = "the whole exam" if whole_exam else f"series {item.series.number}"
    flash(f"Saved for {scope}: {choice.label.lower()}.")
    filters = urlencode(parse_qsl(form.get("filters", "").lstrip("?")))
    return redirect(f"{url_for('worklist.page')}?{filters}".rstrip("?"))


def _scanner_of(series_id: int) -> int:
    with node().store.read() as db:
        return live_item(db, series_id).series.scanner_id


def _draw(series_id: int, db: Database, now: Present) -> str:
    item, judgement = live_item(db, series_id), series.judgement(db, series_id)
    verdict, state = judgement.verdict if judgement else None, state_of(item)
    pane = pane_of(series_id, item.series.uid, wanted_source(), verdict) if verdict else None
    others, source = companions(db, item), pane.layout.source if pane else None
    return render_template(
        "review.html",
        item=item,
        state=state,
        verdict=verdict,
        other_flags=len(set(now.flags) - {series_id}),
        notes=judgement.notes if judgement else (),
        also=[text for text in _each_finding(item) if text not in state.detail],
        scanner=scanner_names(db)[item.series.scanner_id],
        pane=pane,
        tabs=tabs_of(item.series.uid, verdict) if verdict else [],
        companions=[(each, pane_of(each.series_id, each.series_uid, source)) for each in others],
        baseline=_baseline_sentence(db, series_id, verdict),
        not_looked_for=NOT_LOOKED_FOR,
        choices={choice: KEYS[choice] for choice in choices_for(item)},
        seen=findings_digest(item),
        max_note_length=MAX_NOTE_LENGTH,
        history=answers.history(db, series_id),
        deliveries=[
            d for d in outbox.of_series(db, series_id) if d.state != outbox.State.CANCELLED
        ],
    )


def _each_finding(item: Item) -> list[str]:
    return list(dict.fromkeys(map(describe, item.findings)))


def _baseline_sentence(db: Database, series_id: int, verdict: Verdict | None) -> str:
    protocol = protocols.of_series(db, series_id)
    tfc = verdict.detectors.tfc if verdict else None
    if tfc and tfc.counted:
        return "Compared with this protocol’s own baseline of good series."
    if protocol is None or protocol.baseline_id is None:
        return "This protocol has no baseline yet, so subtle faults may be missed."
    if protocol.hold:
        return "This protocol’s baseline is set aside until a physicist has looked at it."
    return "This protocol has a baseline now, but this series was not compared with it."
