"""Pictures of a series, from the preview that the worker left."""

import re
from dataclasses import dataclass
from io import BytesIO

from flask import Blueprint, Response, abort, request

from mriqc_daemon.imaging.preview import Layout, Preview, Source, read_preview
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.verdict import FindingKind, Verdict
from mriqc_daemon.store import series
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import audit_view, node

pages = Blueprint("images", __name__)

VIEWED = "Viewed a series"
THUMBNAIL_SIDE = 192
MAX_SLICES_A_REQUEST = 16
LIMIT_HEIGHT = 0.55
"""Where the threshold lies in the score strip."""
HEIGHT_A_POINT = 0.11


@dataclass(frozen=True)
class Bar:
    height: float
    """From 0 to 1."""
    at_fault: bool


@dataclass(frozen=True)
class Pane:
    """What static/viewer.js needs to show one series."""

    series_id: int
    layout: Layout
    written_at: int
    opening_slice: int = 0
    bars: tuple[Bar, ...] = ()
    label: str = ""
    limit_height: float = LIMIT_HEIGHT


@dataclass(frozen=True)
class Tab:
    """Leads to one volume."""

    source: Source
    label: str
    at_fault: bool


def wanted_source() -> Source | None:
    """From `?volume=STACK-VOLUME`."""
    found = re.fullmatch(r"(\d{1,6})-(\d{1,6})", request.args.get("volume", ""))
    return (int(found[1]), int(found[2])) if found else None


def tabs_of(series_uid: str, verdict: Verdict) -> list[Tab]:
    folder = node().store.files.image_folder(series_uid)
    at_fault = {(finding.stack, finding.volume) for finding in verdict.findings}
    sources = sorted((scored.stack, scored.volume) for scored in verdict.volumes)
    return [
        Tab(source, volume_label(source, verdict), source in at_fault)
        for source in sources
        if read_preview(folder, source)
    ]


def volume_label(source: Source, verdict: Verdict) -> str:
    """Empty for a series' only volume."""
    stack, volume = source
    has_volumes = any(each.volumes > 1 for each in verdict.stacks)
    parts = {f"stack {stack + 1}": len(verdict.stacks) > 1, f"volume {volume + 1}": has_volumes}
    return ", ".join(part for part, tells in parts.items() if tells).capitalize()


def pane_of(
    series_id: int, series_uid: str, source: Source | None, verdict: Verdict | None = None
) -> Pane | None:
    """Of the worst volume, if there is no picture of the one that is wanted."""
    folder = node().store.files.image_folder(series_uid)
    preview = read_preview(folder, source) or read_preview(folder)
    if preview is None:
        return None
    if verdict is None:
        return Pane(series_id, preview.layout, preview.written_at)
    return Pane(
        series_id,
        preview.layout,
        preview.written_at,
        preview.opening_slice(verdict),
        _bars(preview, verdict),
        volume_label(preview.layout.source, verdict),
    )


@pages.get("/series/<int:series_id>/thumbnail.jpg")
@needs(Role.RADIOGRAPHER, polled=True)
def thumbnail(series_id: int) -> Response:
    preview, encoded = _preview(series_id), BytesIO()
    with node().store.read() as db:
        judgement = series.judgement(db, series_id) or abort(404)
    audit_view("Viewed thumbnails")
    # With no fault, the worst slice is often an outer one, which nobody would recognise.
    verdict = judgement.verdict
    index = preview.opening_slice(verdict) if verdict.findings else len(preview.slices) // 2
    preview.picture(index, THUMBNAIL_SIDE).save(encoded, "JPEG", quality=85)
    return Response(encoded.getvalue(), mimetype="image/jpeg")


@pages.get("/series/<int:series_id>/slices/<int:start>-<int:stop>")
@needs(Role.RADIOGRAPHER, polled=True)
def slices(series_id: int, start: int, stop: int) -> Response:
    """The bytes of these slices, then those of their fault maps."""
    preview = _preview(series_id)
    if not start < stop <= min(len(preview.slices), start + MAX_SLICES_A_REQUEST):
        abort(404)
    audit_view(VIEWED, series_id=series_id)
    parts = (stack for stack in (preview.slices, preview.faults) if stack is not None)
    body = b"".join(stack[start:stop].tobytes() for stack in parts)
    return Response(body, mimetype="application/octet-stream")


def _preview(series_id: int) -> Preview:
    """Not only of live series: a protocol's typical one may have come by backfill."""
    with node().store.read() as db:
        found = series.by_id(db, series_id) or abort(404)
    return read_preview(node().store.files.image_folder(found.uid), wanted_source()) or abort(404)


def _bars(preview: Preview, verdict: Verdict) -> tuple[Bar, ...]:
    named = {
        index
        for finding in verdict.findings
        if (finding.stack, finding.volume) == preview.layout.source
        and finding.kind is not FindingKind.UNUSUAL  # which is about the volume as a whole
        for index in finding.slices
    }
    excesses = (score - (verdict.threshold or 0) for score in preview.scores(verdict))
    return tuple(
        Bar(round(min(max(LIMIT_HEIGHT + excess * HEIGHT_A_POINT, 0.06), 1), 3), index in named)
        for index, excess in enumerate(excesses)
    )
