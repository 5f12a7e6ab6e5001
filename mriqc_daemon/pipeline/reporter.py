"""Makes the report on each final verdict, and puts it in the outbox."""

import logging
import time
from collections.abc import Callable
from datetime import datetime
from hashlib import sha256
from io import BytesIO

import msgspec
from pydicom.uid import generate_uid

from mriqc_daemon.config import Config
from mriqc_daemon.dicom.capture import build_capture
from mriqc_daemon.dicom.classes import MR_IMAGE_CLASSES
from mriqc_daemon.dicom.report.structured import build_report
from mriqc_daemon.imaging.preview import read_preview
from mriqc_daemon.pipeline.loop import Loop
from mriqc_daemon.pipeline.meters import Meters
from mriqc_daemon.pipeline.routing import is_judged, wanted_by
from mriqc_daemon.records.report import ReportIdentity, Review
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.verdict import ImageReference, Status, Verdict
from mriqc_daemon.store import outbox, reports, series
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.files import write_durably
from mriqc_daemon.store.reports import Report
from mriqc_daemon.store.series import Instance, StoredJudgement

log = logging.getLogger(__name__)

IDLE_POLL_S = 1.0


class Reporter:
    """A report's file is on disk before its row exists, and is never made again once it does."""

    def __init__(self, config: Config, store: Store, meters: Meters, on_queued: Callable[[], None]):
        self._config = config
        self._store = store
        self._meters = meters
        self._on_queued = on_queued
        self.loop = Loop("reporter", self._step)

    def _step(self) -> float:
        with self._store.read() as db:
            if (due := reports.next_due(db)) is None:
                return IDLE_POLL_S
            judgement = series.judgement(db, due.id)
            review = reports.review(db, due.id)
            earlier = reports.of_series(db, due.id)
            instances = series.instances(db, due.id)
        assert judgement, "a final series has a verdict"
        digest = _digest(due, judgement.verdict, review)
        wanted = wanted_by(self._config.destinations, due, judgement.acquisition, review)
        is_reported = bool(earlier) and earlier[-1].digest == digest and not earlier[-1].purged
        report = None
        if (earlier or is_judged(due, review)) and not is_reported:
            report = self._write(due, judgement, review, earlier, instances)
        pictured = self._pictured(due, len(earlier) + bool(report))
        with self._store.write() as db:
            if reports.take(db, due, review) and (report or is_reported):
                if report:
                    reports.add(db, report)
                    log.info("Made report %d", report.number, extra={"series": due.id})
                outbox.route(db, due.id, wanted, time.time(), pictured)
        self._on_queued()
        return 0

    def _write(
        self,
        due: Series,
        judgement: StoredJudgement,
        review: Review | None,
        earlier: list[Report],
        instances: list[Instance],
    ) -> Report | None:
        if judgement.report_header is None:
            return self._give_up(due, "none of its headers is left to take the patient from")
        number = len(earlier) + 1
        superseded = [report for report in earlier if report.study_uid == due.study.uid]
        identity = ReportIdentity(
            sop_instance_uid=generate_uid(None),
            # Archives list a series by its first description, which would be the old verdict.
            series_instance_uid=generate_uid(None),
            instance_number=1,
            created=datetime.now().astimezone(),
            predecessor_uids=tuple(report.sop_instance_uid for report in superseded),
            predecessor_series_uids=tuple(report.series_instance_uid for report in superseded),
            images=tuple(
                ImageReference(instance.uid, instance.sop_class_uid, None, place)
                for place, instance in enumerate(instances, 1)
                if instance.sop_class_uid in MR_IMAGE_CLASSES
            ),
            review=_overruling(judgement.verdict, review),
            notes=judgement.notes,
        )
        encoded = BytesIO()
        try:
            build_report(
                judgement.report_header,
                judgement.verdict,
                identity,
                comprehensive=self._config.reports.comprehensive,
            ).save_as(encoded, enforce_file_format=True)
        except Exception as error:  # noqa: BLE001
            # One odd header must not hold up every report behind it. The message may quote it.
            return self._give_up(due, f"building it raised {type(error).__name__}")
        path = self._store.files.report(due.uid, number)
        write_durably(path, [encoded.getvalue()])
        if any(destination.capture for destination in self._config.destinations):
            self._write_capture(due, number, judgement, identity)
        return Report(
            due.id,
            number,
            identity.sop_instance_uid,
            identity.series_instance_uid,
            due.study.uid,
            _digest(due, judgement.verdict, review),
            identity.created.timestamp(),
        )

    def _write_capture(
        self, due: Series, number: int, judgement: StoredJudgement, identity: ReportIdentity
    ) -> None:
        assert judgement.report_header
        files, encoded = self._store.files, BytesIO()
        preview = read_preview(files.image_folder(due.uid))
        try:
            capture = build_capture(
                judgement.report_header, judgement.verdict, judgement.acquisition, identity, preview
            )
            capture.save_as(encoded, enforce_file_format=True)
        except Exception as error:  # noqa: BLE001
            self._meters.report_failures.inc()
            cause = type(error).__name__
            log.error("A report goes without its picture: %s", cause, extra={"series": due.id})
        else:
            write_durably(files.capture(due.uid, number), [encoded.getvalue()])

    def _pictured(self, due: Series, number: int) -> list[str]:
        """The destinations that take a picture with a report, if that report has one."""
        return [
            destination.label
            for destination in self._config.destinations
            if destination.capture and self._store.files.capture(due.uid, number).exists()
        ]

    def _give_up(self, due: Series, cause: str) -> Report | None:
        self._meters.report_failures.inc()
        log.error("No report could be made: %s", cause, extra={"series": due.id})
        return None


def _overruling(verdict: Verdict, review: Review | None) -> Review | None:
    """Agreeing with a verdict makes no new report, so no report may say whether anyone did."""
    return review if (review is Review.AGREED) != (verdict.status is Status.FLAGGED) else None


def _digest(due: Series, verdict: Verdict, review: Review | None) -> str:
    """Of all that makes a new report worth sending."""
    is_overruled = bool(_overruling(verdict, review))
    content = (verdict.status, verdict.findings, due.instances, due.corrections, is_overruled)
    return sha256(msgspec.json.encode(content)).hexdigest()
