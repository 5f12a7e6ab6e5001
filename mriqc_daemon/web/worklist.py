"""The worklist: each scanner's current exam, then unanswered flags, then the rest."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from flask import Blueprint, Response, render_template, request
from sqlite_utils import Database

from mriqc_daemon.imaging.preview import FILE_NAME
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import worklist
from mriqc_daemon.store.worklist import Filter, Item, Show
from mriqc_daemon.web import live
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import audit_view, node, scanner_names
from mriqc_daemon.web.filters import read_filter, whole_number
from mriqc_daemon.web.present import CURRENT_S, Present
from mriqc_daemon.web.results import results_csv
from mriqc_daemon.web.states import State, flags_expire_before, state_of

pages = Blueprint("worklist", __name__)

EXAMS_A_PAGE = 12
MAX_PAGE = 200
MAX_SERIES_SHOWN = 48
"""Of one exam. Some scanners make a series of every time point."""

CURRENT, WAITING, EARLIER = "Current exam", "Waiting for an answer", "Earlier"
STATUS_LABELS = {
    Show.UNANSWERED: "Flagged, not answered",
    Show.FLAGGED: "Flagged",
    Show.PASSED: "No fault found",
    Show.NOT_CHECKED: "Not checked",
    Show.ARRIVING: "Still arriving",
}


@dataclass(frozen=True)
class Tile:
    item: Item
    state: State
    has_picture: bool


@dataclass(frozen=True)
class Exam:
    section: str
    key: int
    """The ID of its first series."""
    tiles: list[Tile]
    not_shown: int


@pages.get("/")
@needs(Role.RADIOGRAPHER, menu="Worklist")
def page() -> str:
    wanted = replace(read_filter(request.args), text="")  # a search is never in an address
    with node().store.read() as db:
        scanners = scanner_names(db)
    return render_template(
        "worklist.html",
        scanners=scanners,
        statuses=STATUS_LABELS,
        exams=live.draw_now(_drawing(wanted), wanted.scanner_id),
    )


@pages.post("/worklist")
@needs(Role.RADIOGRAPHER, polled=True)
def poll() -> dict[str, Any]:
    wanted = read_filter(request.form)
    return live.update(_drawing(wanted), wanted.scanner_id)


@pages.post("/worklist.csv")
@needs(Role.PHYSICIST)
def export() -> Response:
    return results_csv(read_filter(request.form))


def load_exam(db: Database, section: str, series_id: int, show: Show | None = None) -> Exam:
    """Flags that ask for an answer come first, then the newest."""
    ids, files = worklist.of_exam(db, series_id, show), node().store.files
    tiles = [
        Tile(item, state_of(item), (files.image_folder(item.series.uid) / FILE_NAME).exists())
        for item in worklist.items(db, ids[:MAX_SERIES_SHOWN])
    ]
    tiles.sort(key=lambda tile: (not tile.state.asks, -tile.item.series.id))
    return Exam(section, min(ids, default=0), tiles, len(ids) - len(tiles))


def _drawing(wanted: Filter) -> live.Draw:
    number = whole_number(request.values, "page", MAX_PAGE) or 1
    action = "Searched the worklist" if wanted.text else "Viewed the worklist"
    audit_view(action, variant=(wanted, number))
    return partial(_draw, wanted, number)


def _draw(wanted: Filter, number: int, db: Database, now: Present) -> str:
    start = (number - 1) * EXAMS_A_PAGE
    listed = list(islice(_in_order(db, wanted, now), start, start + EXAMS_A_PAGE + 1))
    last_images = worklist.last_images(db)
    return render_template(
        "exams.html",
        exams=[load_exam(db, *exam, wanted.show) for exam in listed[:EXAMS_A_PAGE]],
        names=scanner_names(db),
        last_images={k: at for k, at in last_images.items() if wanted.scanner_id in (None, k)},
        is_filtered=wanted != Filter(),
        page=number,
        has_more=len(listed) > EXAMS_A_PAGE and number < MAX_PAGE,
    )


def _in_order(db: Database, wanted: Filter, now: Present) -> Iterator[tuple[str, int]]:
    """Each matching exam once: its section, and one of its series."""
    seen = set()
    for section, exams in _sections(db, wanted, now):
        for key, series_id in exams:
            if key not in seen:
                seen.add(key)
                yield section, series_id


def _sections(
    db: Database, wanted: Filter, now: Present
) -> Iterator[tuple[str, Iterable[tuple[str, int]]]]:
    def since(moment: float) -> Filter:
        return replace(wanted, since=max(moment, wanted.since or 0))

    current = {worklist.exam_key(db, series_id) for series_id in now.exams}
    lately = worklist.exams(db, since(time.time() - CURRENT_S))
    yield CURRENT, (exam for exam in lately if exam[0] in current)
    if wanted.show in (None, Show.UNANSWERED, Show.FLAGGED):
        unanswered = replace(since(flags_expire_before()), show=Show.UNANSWERED)
        yield WAITING, worklist.exams(db, unanswered)
    yield EARLIER, worklist.exams(db, wanted)
