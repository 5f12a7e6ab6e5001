"""The filters that the worklist, the export and the API share."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store.worklist import Filter, Show

MAX_SEARCH_LENGTH = 100
EARLIEST_DAY = date(1971, 1, 1)
"""A browser sends the year 0001 while someone is typing 1999."""


def read_filter(values: Mapping[str, str]) -> Filter:
    status, text = values.get("status"), values.get("q", "").strip()
    if status and status not in list(Show):
        raise UserError(f"status is one of {', '.join(Show)}.")
    if len(text) > MAX_SEARCH_LENGTH:
        raise UserError(f"A search has at most {MAX_SEARCH_LENGTH} characters.")
    since, until = _day(values["date"]) if values.get("date") else (None, None)
    return Filter(
        whole_number(values, "scanner"), Show(status) if status else None, since, until, text
    )


def whole_number(values: Mapping[str, str], name: str, most: int = 10**15) -> int | None:
    text = values.get(name, "")
    if text and not (text.isdecimal() and len(text) < 20 and 0 < int(text) <= most):
        raise UserError(f"{name} is a whole number from 1 to {most}.")
    return int(text) if text else None


def _day(text: str) -> tuple[float, float]:
    try:
        start = datetime.combine(max(date.fromisoformat(text), EARLIEST_DAY), time())
        return start.timestamp(), (start + timedelta(days=1)).timestamp()
    except (ValueError, OverflowError) as error:
        raise UserError("date is a day, written like 2025-03-31.") from error
