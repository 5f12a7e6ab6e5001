"""The plain state of a series. Only a verdict on all the images so far can read as good."""

import time
from dataclasses import dataclass

from mriqc_daemon.records.advice import advise
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.verdict import Status
from mriqc_daemon.store.worklist import Item
from mriqc_daemon.web.context import node
from mriqc_daemon.web.formats import count

LATE_S = 15


@dataclass(frozen=True)
class State:
    tone: str
    label: str
    detail: str = ""
    advice: str = ""
    asks: bool = False
    """It is a flag that waits for an answer."""


def flags_expire_before() -> float:
    return time.time() - node().config.http.flag_hours * 3600


def state_of(item: Item) -> State:
    series, answer = item.series, item.answer
    is_flagged = series.status is Status.FLAGGED
    found, advice = advise(item.findings, item.acquisition, item.stacks) if is_flagged else ("", "")
    choice = answer.choice if answer else None
    is_called_bad = answer and answer.series_id == series.id and choice is not Choice.NOTHING_WRONG
    if choice and (is_flagged or is_called_bad):
        return State("bad" if choice is Choice.BAD else "done", choice.label, found)
    if is_flagged:
        if series.first_image_at < flags_expire_before():
            return State("warn", "Flagged, not answered", found, advice)
        return State("warn", "Look at this", found, advice, asks=True)
    if series.status is None or item.outdated:
        if item.judged_at is None and time.time() - series.last_image_at > LATE_S:
            return State("info", "Waiting to be checked", "The node is behind.")
        return State("info", "Still arriving", f"{count(series.instances, 'file')} so far.")
    if series.status is Status.PASSED:
        return State("good", "No fault found" if series.final else "No fault found so far")
    tone = "bad" if series.status is Status.FAILED else "plain"
    label = "Could not be checked" if series.status is Status.FAILED else "Not checked"
    return State(tone, label, series.reason or "")
