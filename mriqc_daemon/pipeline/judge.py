"""Judges one series. This loads torch, so the listener's process never imports it."""

from contextlib import suppress
from dataclasses import replace

from mriqc_daemon.assessment.baseline import Baseline
from mriqc_daemon.assessment.verdict import Assessment, Assessor
from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.imaging.preview import keep_preview
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.pipeline.inputs import Input, read_instances
from mriqc_daemon.pipeline.jobs import Job, Judgement
from mriqc_daemon.pipeline.learning.judging import choose, leave_reference
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Status, Verdict


def judge(assessor: Assessor, job: Job) -> Judgement:
    header = _header(job)
    try:
        scan = read_instances(job.instances)
    except UserError as error:
        return Judgement(Verdict(Status.FAILED, str(error)), report_header=header)
    withheld = bool(scan.gaps) and not job.whole
    choice = choose(assessor, scan, job)
    assessment = _assess(assessor, replace(scan, gaps=()) if withheld else scan, choice.baseline)
    verdict = assessment.verdict
    keep_preview(job.folder, scan, verdict, assessment.worst, assessment.fault_map)
    postponed = leave_reference(assessor, scan, assessment, job) or choice.postponed
    return Judgement(verdict, scan.acquisition, header, withheld or postponed, choice.usage)


def judge_input(assessor: Assessor, found: Input, baseline: Baseline | None) -> Verdict:
    try:
        return _assess(assessor, found.read(), baseline).verdict
    except UserError as error:
        return Verdict(Status.FAILED, str(error))


def _assess(assessor: Assessor, scan: Scan, baseline: Baseline | None) -> Assessment:
    try:
        return assessor.assess(scan, baseline)
    except UserError as error:
        return Assessment(Verdict(Status.FAILED, str(error), scan.stacks))


def _header(job: Job) -> bytes | None:
    """From the newest readable object, which has the latest correction of the patient."""
    for path, _ in reversed(job.instances):
        with suppress(UserError):
            return report_header(path)
    return None
