"""Baselines that train in a moment."""

from mriqc_daemon.assessment.training import Recipe, build_baseline
from mriqc_daemon.detectors.icocc import IcoccSettings
from mriqc_daemon.detectors.runtime import Schedule
from mriqc_daemon.detectors.tfc import TfcSettings

TINY_TFC = TfcSettings(width=4, schedule=Schedule(3, 2, 3e-3), pool_sample=24)
TINY_ICOCC = IcoccSettings(widths=(16,), stride=32, schedule=Schedule(10, 8, 1e-2))


def tiny_recipe(seed=0, device="cpu"):
    return Recipe(seed, device, TINY_TFC, TINY_ICOCC)


def tiny_baseline(references, name="tiny", seed=0):
    return build_baseline(references, name, tiny_recipe(seed))
