"""A screen for one scanner that needs no login: states, but no patient and no image."""

from functools import partial
from typing import Any

from flask import Blueprint, abort, render_template
from sqlite_utils import Database

from mriqc_daemon.store import passes, worklist
from mriqc_daemon.store.passes import Kind, Pass
from mriqc_daemon.web import live
from mriqc_daemon.web.access import public
from mriqc_daemon.web.context import audit, node, scanner_names
from mriqc_daemon.web.present import Present
from mriqc_daemon.web.worklist import CURRENT, load_exam

pages = Blueprint("display", __name__)


@pages.get("/display/<secret>")
@public
def page(secret: str) -> str:
    link = _link(secret)
    audit("Opened a display link", link.label)
    content = live.draw_now(partial(_draw, link), link.scanner_id)
    return render_template("display.html", secret=secret, content=content)


@pages.get("/display/<secret>/live")
@public
def poll(secret: str) -> dict[str, Any]:
    link = _link(secret)
    return live.update(partial(_draw, link), link.scanner_id)


def _link(secret: str) -> Pass:
    with node().store.read() as db:
        link = passes.find(db, Kind.DISPLAY, secret)
    return link or abort(404, "This display link has been revoked. Ask for a new one.")


def _draw(link: Pass, db: Database, now: Present) -> str:
    assert link.scanner_id
    tiles = load_exam(db, CURRENT, now.exams[0]).tiles if now.exams else []
    return render_template(
        "states.html",
        scanner=scanner_names(db)[link.scanner_id],
        last_image_at=worklist.last_images(db).get(link.scanner_id),
        # The template is handed nothing that could name a patient.
        rows=[
            (tile.item.series.number, tile.item.series.description, tile.state) for tile in tiles
        ],
    )
