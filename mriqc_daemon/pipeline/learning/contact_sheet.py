"""A baseline's references at a glance. Drawn on demand, so that an erased patient is on none."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from mriqc_daemon.imaging.preprocess import SIDE, SLICES
from mriqc_daemon.pipeline.learning.files import THUMBNAILS, Folders, read_reduced
from mriqc_daemon.records.baseline import Role
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import references
from mriqc_daemon.store.directory import Store

COLUMNS = 10
CAPTION_HEIGHT = 20
CAPTIONS = {
    Role.TRAINED: ("trained on", "#9daab9"),
    Role.HELD_OUT: ("held out", "#7db8f5"),
    Role.FALSE_ALARM: ("held out, flagged", "#ffbe4d"),
    Role.OUTLIER: ("outlier", "#ff8f85"),
}
CALLED_BAD = ("called bad since", "#ff8f85")


def contact_sheet(store: Store, baseline_id: int) -> bytes:
    """A PNG with the middle slice of each, in the order of acquisition."""
    with store.read() as db:
        used = references.of_baseline(db, baseline_id)
    tiles = [
        (reduced.thumbnails[0, SLICES // 2], CALLED_BAD if is_bad else CAPTIONS[role])
        for series_id, role, is_bad in used
        if (reduced := read_reduced(Folders(store.root).reference(series_id, THUMBNAILS)))
    ]
    if not tiles:
        raise UserError("None of that baseline's references is kept here.")
    height = SIDE + CAPTION_HEIGHT
    sheet = Image.new("RGB", (COLUMNS * SIDE, -(-len(tiles) // COLUMNS) * height))
    pen = ImageDraw.Draw(sheet)
    for place, (pixels, (caption, colour)) in enumerate(tiles):
        left, top = place % COLUMNS * SIDE, place // COLUMNS * height
        sheet.paste(Image.fromarray((255 * pixels).astype(np.uint8)), (left, top))
        pen.text((left + SIDE / 2, top + SIDE + 1), caption, colour, anchor="ma", font_size=13)
    png = BytesIO()
    sheet.save(png, "PNG", compress_level=1)
    return png.getvalue()
