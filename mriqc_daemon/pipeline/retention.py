"""Keeps patient data from piling up."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mriqc_daemon.config import Retention
from mriqc_daemon.store import retention
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.files import remove_folder

log = logging.getLogger(__name__)

DAY_S = 86400
STRAY_AGE_S = 3600
"""A younger folder may belong to a series whose first row is about to be written."""


def purge(store: Store, keep: Retention, now: float) -> None:
    """Rows go first: a crash then leaves stray files, which `remove_strays` finds."""
    images = _purge_images(
        store, now - keep.image_days * DAY_S, now - keep.flagged_image_days * DAY_S
    )
    reports = _purge_reports(store, now - keep.report_days * DAY_S)
    results = _forget_identifiers(store, now - keep.identifier_days * DAY_S)
    if results:
        store.scrub()
    if images or reports or results:
        log.info(
            "Purged the images of %d series, %d reports and the identifiers of %d results",
            *(images, reports, results),
        )


def remove_strays(store: Store, now: float) -> None:
    with store.read() as db:
        with_images, with_reports = retention.uids_with_files(db)
    for folder in store.files.strays(with_images, with_reports):
        with _carrying_on(), suppress(FileNotFoundError):
            if folder.is_dir() and now - folder.stat().st_mtime > STRAY_AGE_S:
                remove_folder(folder)


@contextmanager
def _carrying_on() -> Iterator[None]:
    """One file that will not go must not keep every other patient's."""
    try:
        yield
    except OSError as error:
        log.error("Files that are due to be purged remain: %s", error)


def _purge_images(store: Store, before: float, flagged_before: float) -> int:
    count = 0
    while True:
        with store.write() as db:
            series_uids = retention.purge_images(db, before, flagged_before)
        if not series_uids:
            return count
        for series_uid in series_uids:
            with _carrying_on():
                store.files.remove_images(series_uid)
        count += len(series_uids)


def _purge_reports(store: Store, before: float) -> int:
    count = 0
    while True:
        with store.write() as db:
            reports = retention.purge_reports(db, before)
            # Within the transaction, since no later sweep would find a single stray report.
            for series_uid, number in reports:
                with _carrying_on():
                    store.files.remove_report(series_uid, number)
        if not reports:
            return count
        count += len(reports)


def _forget_identifiers(store: Store, before: float) -> int:
    count = 0
    while True:
        with store.write() as db:
            forgotten = retention.forget_identifiers(db, before)
        if not forgotten:
            return count
        count += forgotten
