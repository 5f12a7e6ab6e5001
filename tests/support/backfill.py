"""Past series, and a thread that stands in for the worker."""

import time
from contextlib import contextmanager
from datetime import date, timedelta

from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.store import scoring, series
from tests.support.bench import FLAGGED, small_series


def past_series(days_ago=1, **attributes):
    return small_series(StudyDate=f"{date.today() - timedelta(days_ago):%Y%m%d}", **attributes)


def every_series(store):
    with store.read() as db:
        return {each.uid: each for each, _ in series.all_with_verdicts(db)}


def image_files(store):
    return list((store.root / "images").rglob("*.*"))


@contextmanager
def scoring_thread(store):
    """Flags each series that is due. Yields the contents of the files that it was given."""
    seen = {}

    def step():
        with store.write() as db:
            for due in scoring.queue(db, 1):
                taken = series.by_id(db, due.series_id)
                files = (
                    store.files.image(taken.uid, i.uid) for i in series.instances(db, taken.id)
                )
                seen[taken.uid] = [file.read_bytes() for file in files]
                how = {"withheld": False, "now": time.time(), "rest_until": 0}
                scoring.record(db, taken, FLAGGED, Acquisition(), (), None, **how)
                scoring.finalise(db)
        return 0.02

    loop = Loop("scorer", step)
    loop.start()
    try:
        yield seen
    finally:
        loop.stop()
        loop.join()
