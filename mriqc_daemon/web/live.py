"""The answer to a page that polls (see static/live.js)."""

import time
from collections.abc import Callable
from typing import Any

from flask import request
from sqlite_utils import Database

from mriqc_daemon.store import worklist
from mriqc_daemon.web.context import node
from mriqc_daemon.web.present import Present, present

REDRAW_S = 4
"""For what is no news but still changes: counts of files, ages, expiry, erasure."""

Draw = Callable[[Database, Present], str]


def draw_now(draw: Draw, scanner_id: int | None) -> str:
    with node().store.read() as db:
        return draw(db, present(db, scanner_id))


def update(draw: Draw, scanner_id: int | None) -> dict[str, Any]:
    """Draws only if something has happened since the `stamp` that the page last got."""
    with node().store.read() as db:
        stamp = str(hash((worklist.news(db), time.time() // REDRAW_S)))
        answer = {"stamp": stamp, "problems": node().problems()}
        if stamp == request.args.get("stamp"):
            return answer
        now = present(db, scanner_id)
        return answer | {"html": draw(db, now), "rings": now.rings}
