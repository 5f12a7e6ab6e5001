"""Tables for spreadsheets."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice

from flask import Response, stream_with_context

FORMULA_STARTS = tuple("=+-@＝＋－＠")
ROWS_A_CHUNK = 500


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    """`name` is ours, never a user's. `rows` may be a generator, which is streamed."""
    return Response(
        stream_with_context(csv_text(header, rows)),
        mimetype="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    lines = chain([header], rows)
    yield "\N{BYTE ORDER MARK}"  # or Excel misreads every name that is not ASCII
    while batch := list(islice(lines, ROWS_A_CHUNK)):
        text = StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, r) for r in batch)
        yield text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
    )
