"""Drift, phantoms, protocol deviations and repeats."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from sqlite_utils import Database
from werkzeug import Response

from mriqc_daemon.pipeline.trends import overview, repeats, watch
from mriqc_daemon.pipeline.trends.control import REFERENCE_EXAMS, Chart
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.trends import Measure, Subject, Track
from mriqc_daemon.records.wording import NAMES
from mriqc_daemon.store import deviations, drift, protocols
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import account, audit, node, scanner_names
from mriqc_daemon.web.export import csv_download
from mriqc_daemon.web.filters import calendar_day
from mriqc_daemon.web.plots import ControlPlot, bar_plot, control_plot

pages = Blueprint("trends", __name__, url_prefix="/trends")

FEATURED = 4
"""Tracks that the overview draws."""
LISTED = 50
WEEKS = 12
MONTHS = (3, 6, 12, 24)
REASONS = {str(kind): name for kind, name in NAMES.items()} | {repeats.UNFLAGGED: "Not flagged"}


@dataclass(frozen=True)
class Drawn:
    chart: Chart
    plot: ControlPlot


@pages.get("")
@needs(Role.RADIOGRAPHER, menu="Trends")
def patients() -> str:
    return _tracks(Subject.PATIENTS)


@pages.get("/phantoms")
@needs(Role.RADIOGRAPHER)
def phantoms() -> str:
    return _tracks(Subject.PHANTOM)


@pages.get("/charts/<int:track_id>")
@needs(Role.RADIOGRAPHER)
def charts(track_id: int) -> str:
    with node().store.read() as db:
        track = drift.track(db, track_id) or abort(404)
        standing = overview.standing(db, track)
        since = next((found.since for found in standing.drifts if found.alert), None)
        return render_template(
            "trends/charts.html",
            subject=track.subject,
            standing=standing,
            scanner=scanner_names(db)[track.scanner_id],
            drawn=list(filter(None, (_draw(db, track, measure) for measure in Measure))),
            scans=drift.latest(db, track.id, LISTED) if track.subject is Subject.PHANTOM else [],
            reference_exams=REFERENCE_EXAMS[track.subject],
            may_accept=account().may(Role.PHYSICIST),
            suggested=date.fromtimestamp(since) if since else date.today(),
            today=date.today(),
        )


@pages.post("/charts/<int:track_id>/reference")
@needs(Role.PHYSICIST)
def accept(track_id: int) -> Response:
    day = (calendar_day(request.form, "day") or abort(400)).date()
    watch.accept(node().store, track_id, day, account().name, request.remote_addr or "")
    flash(f"The reference now starts on {day}.")
    return redirect(url_for(".charts", track_id=track_id), 303)


@pages.get("/deviations")
@needs(Role.RADIOGRAPHER)
def deviation_list() -> str:
    today = date.today()
    mondays = [today - timedelta(today.weekday(), weeks=back) for back in reversed(range(WEEKS))]
    with node().store.read() as db:
        every = deviations.since(db, datetime.combine(mondays[0], time()).timestamp())
        scanners = scanner_names(db)
    found = [noted for noted in every if _is_chosen(noted.scanner_id)]
    weekly = Counter((date.fromtimestamp(n.acquired_at) - mondays[0]).days // 7 for n in found)
    habits = Counter((n.scanner_id, n.protocol, n.deviation.parameter) for n in found)
    return render_template(
        "trends/deviations.html",
        weeks=WEEKS,
        plot=bar_plot([(f"{day.day} {day:%b}", weekly[at]) for at, day in enumerate(mondays)]),
        parameters=Counter(noted.deviation.parameter for noted in found).most_common(),
        habits=habits.most_common(10),
        latest=found[:LISTED],
        total=len(found),
        scanners=scanners,
    )


@pages.get("/repeats")
@needs(Role.RADIOGRAPHER)
def repeat_analysis() -> str:
    with node().store.read() as db:
        rows, scanners = _repeat_rows(db), scanner_names(db)
        titles = {protocol.id: protocol.title for protocol in protocols.every(db)}
    total = repeats.totals(rows, lambda _: 0).get(0, repeats.Tally())
    monthly = repeats.totals(rows, lambda row: row.start)
    by_protocol = repeats.totals(rows, lambda row: (row.scanner_id, titles[row.protocol_id]))
    return render_template(
        "trends/repeats.html",
        choices=MONTHS,
        months=_months(),
        scanners=scanners,
        total=total,
        plot=rows and bar_plot([(f"{m:%b %y}", 100 * t.rate) for m, t in monthly.items()], "%"),
        monthly=monthly,
        by_scanner=repeats.totals(rows, lambda row: row.scanner_id),
        by_protocol=sorted(by_protocol.items(), key=lambda pair: -pair[1].repeats)[:LISTED],
        reasons=[(REASONS[why], count) for why, count in total.reasons.most_common()],
    )


@pages.get("/repeats.csv")
@needs(Role.RADIOGRAPHER)
def repeats_csv() -> Response:
    with node().store.read() as db:
        table = repeats.table(db, _repeat_rows(db), scanner_names(db))
    audit("Exported the repeat analysis")
    return csv_download("repeats", repeats.COLUMNS, table)


def _tracks(subject: Subject) -> str:
    with node().store.read() as db:
        standings = [each for each in overview.standings(db) if each.track.subject is subject]
        featured = [(s, _draw(db, s.track, Measure.SNR)) for s in standings[:FEATURED]]
        return render_template(
            "trends/tracks.html",
            subject=subject,
            standings=standings,
            featured=[(standing, drawn) for standing, drawn in featured if drawn],
            scanners=scanner_names(db),
            phantoms=node().config.phantoms,
        )


def _draw(db: Database, track: Track, measure: Measure) -> Drawn | None:
    chart = watch.chart(db, track, measure)
    if not chart.points:
        return None
    return Drawn(chart, control_plot(chart, drift.software_changes(db, track.id, watch.WINDOW)))


def _months() -> int:
    months = request.args.get("months", 12, int)
    return months if months in MONTHS else abort(400, f"The months must be one of {MONTHS}.")


def _repeat_rows(db: Database) -> list[repeats.Row]:
    return [r for r in repeats.by_month(db, _months(), date.today()) if _is_chosen(r.scanner_id)]


def _is_chosen(scanner_id: int) -> bool:
    return request.args.get("scanner", scanner_id, int) == scanner_id
