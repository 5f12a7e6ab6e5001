"""The list of labelled scans, as a spreadsheet saves it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mriqc_daemon.records.errors import UserError

MAX_INDEX_BYTES = 16 << 20
IS_BAD = {"good": False, "pass": False, "accept": False, "bad": True, "fail": True, "reject": True}


@dataclass(frozen=True)
class Entry:
    file: str
    """As written, with forward slashes."""
    path: Path
    bad: bool
    site: str


def read_index(index: Path) -> list[Entry]:
    """Paths are relative to the index. Rows above the header and empty rows are passed over."""
    entries: dict[Path, Entry] = {}
    sites: dict[str, str] = {}
    for line, row in _rows(index):
        file, label = row.get("file", "").replace("\\", "/"), row.get("label", "")
        site = row.get("site", "")
        where = f"{index}, line {line}"
        if not file or "\0" in file:
            raise UserError(f"{where}: no file is named.")
        if label.casefold() not in IS_BAD:
            raise UserError(f"{where}: the label is {label!r}; write good or bad.")
        path = (index.parent / file).resolve()
        if path in entries:
            raise UserError(f"{where}: {file} is listed twice.")
        site = sites.setdefault(site.casefold(), site)
        entries[path] = Entry(file, path, IS_BAD[label.casefold()], site)
    if not entries:
        raise UserError(f"{index} lists no scans.")
    return list(entries.values())


def _rows(index: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = _text(index)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        try:
            names = ([cell.casefold() for cell in row] for row in rows)
            if header := next((row for row in names if {"file", "label"} <= set(row)), None):
                if twice := [name for name in ("file", "label", "site") if header.count(name) > 1]:
                    raise UserError(f"{index} has two columns named {twice[0]}.")
                for row in filter(any, rows):
                    yield reader.line_num, dict(zip(header, row, strict=False))
                return
        except csv.Error as error:
            raise UserError(f"{index}, line {reader.line_num}: {error}.") from error
    raise UserError(f"{index} has no header row with the columns file and label.")


def _text(index: Path) -> str:
    try:
        if index.stat().st_size > MAX_INDEX_BYTES:
            raise UserError(f"{index} is larger than {MAX_INDEX_BYTES >> 20} MiB.")
        return index.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {index}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f'{index} is not UTF-8 text; save it as "CSV UTF-8".') from error
