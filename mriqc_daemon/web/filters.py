"""Reading a request's fields, and the filter that the worklist, the export and the API share."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store.worklist import Filter, Show

MAX_SEARCH_LENGTH = 100
DAYS = datetime(1971, 1, 1), datetime(9000, 1, 1)
"""The first and last that have a timestamp everywhere. A browser sends 0001 on the way to 1999."""


def read_filter(values: Mapping[str, str]) -> Filter:
    status, text = values.get("status"), values.get("q", "").strip()
    if status and status not in list(Show):
        raise UserError(f"status is one of {', '.join(Show)}.")
    if len(text) > MAX_SEARCH_LENGTH:
        raise UserError(f"A search has at most {MAX_SEARCH_LENGTH} characters.")
    since = until = None
    if day := calendar_day(values, "date"):
        day = min(max(day, DAYS[0]), DAYS[1])
        since, until = day.timestamp(), (day + timedelta(days=1)).timestamp()
    return Filter(
        whole_number(values, "scanner"), Show(status) if status else None, since, until, text
    )


def whole_number(values: Mapping[str, str], name: str, most: int = 10**15) -> int | None:
    text = values.get(name, "")
    if text and not (text.isdecimal() and len(text) < 20 and 0 < int(text) <= most):
        raise UserError(f"{name} is a whole number from 1 to {most}.")
    return int(text) if text else None


def calendar_day(values: Mapping[str, str], name: str) -> datetime | None:
    """Its first moment."""
    try:
        return datetime.strptime(values[name], "%Y-%m-%d") if values.get(name) else None
    except ValueError as error:
        raise UserError(f"{name} is a day, written like 2025-03-31.") from error
