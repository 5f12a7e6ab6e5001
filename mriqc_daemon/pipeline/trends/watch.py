"""Keeps each scanner's control charts up to date, and says when one has changed."""

import logging
from collections.abc import Sequence
from datetime import date, datetime, time
from functools import partial

from sqlite_utils import Database

from mriqc_daemon.pipeline.trends import control
from mriqc_daemon.pipeline.trends.observing import observe
from mriqc_daemon.records.alert import Alert, AlertKind
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.trends import Drift, Measure, Subject, Track
from mriqc_daemon.store import alerts, audit, drift
from mriqc_daemon.store.directory import Store

log = logging.getLogger(__name__)

INTERVAL_S = 15
WINDOW = 3000
"""The latest series of a track that are charted. Its reference may be far older."""
BATCH = 20
"""Series a transaction, so that a sender never waits long for the writer."""
SOFTWARE_LEAD_S = 14 * 86400
"""The start of a change is only an estimate, so an upgrade this near to it is named."""


def sweep(store: Store) -> None:
    while True:
        with store.read() as db:
            waiting, stale = drift.unobserved(db, BATCH), drift.tracks(db, only_stale=True)
        if not waiting:
            break
        with store.write() as db:
            for series_id in waiting:
                observe(db, series_id)
    for track in stale:
        _update(store, track)


def chart(db: Database, track: Track, measure: Measure) -> control.Chart:
    return control.chart(
        measure,
        track.subject,
        drift.recent(db, track.id, measure, WINDOW),
        partial(drift.earliest_like, db, track, measure),
        track.reference_from,
    )


def accept(store: Store, track_id: int, day: date, account: str, address: str) -> None:
    """Make the exams from `day` on the track's new normal. The audit log says who did."""
    if not date(1970, 1, 2) <= day <= date.today():
        raise UserError("The new reference must start between 1970 and today.")
    with store.write() as db:
        drift.set_reference_from(db, track_id, datetime.combine(day, time()).timestamp())
        if (track := drift.track(db, track_id)) is None:
            raise UserError(f"There is no chart {track_id}.")
        deed = "Set a new drift reference", f"chart {track_id}, from {day}"
        audit.add(db, audit.Entry(datetime.now().timestamp(), account, address, *deed))
    _update(store, track)


def describe(track: Track, found: Drift, software: Sequence[tuple[float, str]]) -> str:
    """The sentence of an alert."""
    since = found.since or 0
    amount = f"{abs(found.change):.1f}" if found.measure.is_score else f"{abs(found.change):.0%}"
    way = "down" if found.change < 0 else "up"
    exams = "phantom scans" if track.subject is Subject.PHANTOM else "exams"
    sentence = (
        f"This scanner changed: {found.measure.label} is {way} {amount} over {found.exams} {exams}"
        f" since {date.fromtimestamp(since)}."
    )
    if upgrades := [pair for pair in software if abs(pair[0] - since) < SOFTWARE_LEAD_S]:
        moment, version = upgrades[-1]
        sentence += f" Software {version} was first seen on {date.fromtimestamp(moment)}."
    return sentence


def _update(store: Store, track: Track) -> None:
    with store.read() as db:
        watched = [measure for measure in Measure if control.SCALES[measure].allowances]
        charts = [chart(db, track, measure) for measure in watched]
    found = [each.drift for each in charts if each.drift.alert or not each.exams_lacking]
    with store.write() as db:
        # If someone moved the reference meanwhile, theirs is the update that counts.
        if drift.track(db, track.id) == track:
            _tell_physicist(db, track, found)
            drift.set_drifts(db, track.id, found)


def _tell_physicist(db: Database, track: Track, found: list[Drift]) -> None:
    """One alert for a track, however many measures agree. A dismissed one stays dismissed."""
    was_alerting = any(before.alert for before in drift.drifts(db, track.id))
    alerting = next((each for each in found if each.alert), None)
    now, subject = datetime.now().timestamp(), track.title
    if alerting and not was_alerting:
        sentence = describe(track, alerting, drift.software_changes(db, track.id, WINDOW))
        message = f"{subject}. {sentence}"
        since = alerting.since or now
        alerts.raise_once(
            db, Alert(AlertKind.DRIFT, track.scanner_id, subject, message, since, now)
        )
        log.warning("Drift chart %d: %s", track.id, describe(track, alerting, ()))
    elif was_alerting and not alerting:
        own = AlertKind.DRIFT, track.scanner_id, subject
        for alert in alerts.open_alerts(db):
            if (alert.kind, alert.scanner_id, alert.subject) == own:
                alerts.close(db, alert.id)
