"""Which destinations want a report on a series."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from mriqc_daemon.config.network import Destination, Send
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.report import Review
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.verdict import Status


def wanted_by(
    destinations: Iterable[Destination],
    series: Series,
    acquisition: Acquisition,
    review: Review | None,
) -> list[str]:
    """Their labels."""
    is_confirmed = review is Review.AGREED
    applies = {
        Send.ALL: is_judged(series, review),
        Send.FLAGGED: is_confirmed or (series.status is Status.FLAGGED and review is None),
        Send.CONFIRMED: is_confirmed,
    }
    age_days = _age(series, acquisition) / timedelta(days=1)
    return [
        each.label
        for each in destinations
        if applies[each.send] and (each.max_age_days is None or age_days <= each.max_age_days)
    ]


def is_judged(series: Series, review: Review | None) -> bool:
    """By the detectors, or by a person."""
    return series.status in (Status.PASSED, Status.FLAGGED) or review is Review.AGREED


def _age(series: Series, acquisition: Acquisition) -> timedelta:
    """When it arrived. A series with no date cannot be told from a new one."""
    with suppress(ValueError, OverflowError):
        end_of_study_day = series.study.date.replace(".", "") + "2359"
        acquired = acquisition.acquired_at or datetime.strptime(end_of_study_day, "%Y%m%d%H%M")
        return timedelta(seconds=series.first_image_at - acquired.timestamp())
    return timedelta()
