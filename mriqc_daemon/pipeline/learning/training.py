"""Trains one planned baseline and tests it."""

from dataclasses import replace
from math import ceil

from mriqc_daemon.assessment.baseline import save_baseline
from mriqc_daemon.assessment.training import Recipe, build_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.config import Config
from mriqc_daemon.detectors.runtime import Schedule
from mriqc_daemon.pipeline.learning.acceptance import Examiner
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.pipeline.learning.plans import Outcome, Plan


def train(config: Config, folders: Folders, plan: Plan) -> Outcome:
    """The held-out patients are never trained on, so what goes live is what was tested."""
    assessor = Assessor(config.worker.device, config.scoring.false_alarm_rate)
    examiner = Examiner(assessor, folders, plan.kept)
    version = plan.version
    baseline = build_baseline(
        examiner.teaching_set,
        f"protocol {version.protocol_id} v{version.number}",
        _recipe(Recipe(version.number, assessor.device), config.learning.effort),
    )
    outcome = examiner.examine(baseline, plan.earlier)
    save_baseline(baseline, folders.baseline(version.id))
    return outcome


def _recipe(usual: Recipe, effort: float) -> Recipe:
    def scaled(schedule: Schedule) -> Schedule:
        return replace(schedule, steps=ceil(schedule.steps * effort))

    return replace(
        usual,
        tfc=replace(usual.tfc, schedule=scaled(usual.tfc.schedule)),
        icocc=replace(usual.icocc, schedule=scaled(usual.icocc.schedule)),
    )
