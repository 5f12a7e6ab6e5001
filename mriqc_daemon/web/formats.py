"""Template filters. Times are shown by the node's clock and zone."""

import time
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from markupsafe import Markup


def clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%H:%M}"


def day(at: float) -> str:
    then = date.fromtimestamp(at)
    return f"{then.day} {then:%b %Y}"


def moment(at: float) -> str:
    return f"{'Today' if date.fromtimestamp(at) == date.today() else day(at)}, {clock(at)}"


def stamp(at: float) -> str:
    """For files and scripts."""
    return datetime.fromtimestamp(at).astimezone().isoformat(timespec="seconds")


def ago(at: float) -> str:
    minutes = int(time.time() - at) // 60
    if minutes < 1:
        return "just now"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} hours ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"


def person(name: str) -> str:
    """A DICOM name as people write it, in each script it was sent in."""
    groups = ([part for part in group.split("^") if part] for group in name.split("="))
    forms = [", ".join(filter(None, [parts[0], " ".join(parts[1:])])) for parts in groups if parts]
    return " · ".join(forms) or "No name"


def dicom_date(text: str) -> str:
    try:
        then = datetime.strptime(text, "%Y%m%d")
    except ValueError:
        return text
    return f"{then.day} {then:%b %Y}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def sentence(text: str) -> Markup:
    """Words that were written for a terminal: a capital first, and `code` set as code."""
    pieces = (text[:1].upper() + text[1:]).split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if place % 2 else piece
        for place, piece in enumerate(pieces)
    )


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (clock, day, moment, stamp, ago, person, dicom_date, count, sentence)
}
