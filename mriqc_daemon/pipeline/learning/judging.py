"""In the worker: judge with the protocol's own baseline, and leave a reference behind."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mriqc_daemon.assessment.baseline import Baseline
from mriqc_daemon.assessment.verdict import Assessment, Assessor
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.pipeline.jobs import Job
from mriqc_daemon.pipeline.learning import files
from mriqc_daemon.pipeline.learning.offers import Usage
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.protocol import signature
from mriqc_daemon.records.verdict import Status

CACHED_BASELINES = 32
NEARLY_WHOLE = 0.85
"""Of the usual slice count. To TFC and ICOCC, a stack that is still arriving looks wrong."""


@dataclass(frozen=True)
class Choice:
    baseline: Baseline | None = None
    usage: Usage | None = None
    """None for a series that belongs to no protocol."""
    postponed: bool = False
    """The series must be judged again once it is known to be whole."""


def choose(assessor: Assessor, scan: Scan, job: Job) -> Choice:
    """Without a baseline the shipped model judges, and the verdict says so."""
    if scan.exempt or not scan.stacks:
        return Choice()
    offer = job.offers.pick(signature(scan.acquisition, scan.stacks))
    if offer is None or not offer.scope.knows(scan.acquisition.software_version):
        return Choice(None, Usage())
    slices = max(stack.slices for stack in scan.stacks)
    if not job.whole and slices < NEARLY_WHOLE * offer.scope.slices:
        return Choice(None, Usage(), postponed=True)
    try:
        return Choice(_load(assessor, offer.folder), Usage(offer.baseline_id))
    except UserError as error:
        return Choice(None, Usage(unusable=(offer.baseline_id, str(error))))


def leave_reference(assessor: Assessor, scan: Scan, assessment: Assessment, job: Job) -> bool:
    """True if that must wait for the series to be whole.

    What only a baseline can judge has not been through the network, and its "not checked" should
    not wait for that.
    """
    files.unstage(job.folder)
    if not job.offers.wants_reference or scan.exempt or scan.gaps:
        return False
    is_unjudged = assessment.verdict.status is Status.NOT_CHECKED
    if is_unjudged and not job.whole:
        return True
    with suppress(UserError):  # it is no example of a good series
        if reference := assessor.reference(scan, "") if is_unjudged else assessment.reference:
            reduced = files.Reduced(reference.thumbnails, reference.statistics, reference.network)
            files.stage(job.folder, reduced, assessment.worst or scan.volumes[0].load())
    return False


@lru_cache(CACHED_BASELINES)
def _load(assessor: Assessor, folder: Path) -> Baseline:
    """A baseline's folder never changes, and its number is never used again."""
    return assessor.load_baseline(folder)
