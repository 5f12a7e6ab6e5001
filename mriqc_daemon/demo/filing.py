"""Files a series straight into the store, as if it had been judged and purged long ago."""

from pydicom.uid import EnhancedMRImageStorage, generate_uid
from sqlite_utils import Database

from mriqc_daemon.config.trends import Tolerances
from mriqc_daemon.pipeline.trends import deviation
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.identity import Envelope, Patient, Scanner, Study
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import Verdict
from mriqc_daemon.store import arrivals, protocols, references, reports, retention, scoring, series

SOURCE = "SIMULATED"


def file_series(
    db: Database,
    scanner: Scanner,
    patient: Patient,
    study: Study,
    number: int,
    origin: Origin,
    acquisition: Acquisition,
    verdict: Verdict,
) -> int:
    """It arrives when it was acquired, and is not final until `close_all`."""
    assert acquisition.acquired_at, "a past series needs its time"
    at, uid = acquisition.acquired_at.timestamp(), generate_uid(None)
    name = acquisition.protocol_name
    envelope = Envelope(
        EnhancedMRImageStorage, uid, uid, str(number), name, patient, study, scanner
    )
    series_id = arrivals.add_series(db, envelope, SOURCE, origin, at)
    arrivals.add_instance(db, series_id, envelope, is_new=True, now=at, due_at=at)
    judged = series.by_id(db, series_id)
    assert judged
    protocol_id = protocols.link(db, judged, verdict, acquisition)
    notes = deviation.note(db, judged, protocol_id, acquisition, Tolerances())
    scoring.record(
        db, judged, verdict, acquisition, notes, None, withheld=False, now=at, rest_until=0
    )
    return series_id


def close_all(db: Database, now: float) -> None:
    """Make every series final, with nothing left to report or to learn from."""
    scoring.settle(db, now, {}, now)
    for final in scoring.finalise(db):
        reports.take(db, final, reports.review(db, final.id))
        references.mark_collected(db, final)
    while retention.purge_images(db, now, now):
        pass
