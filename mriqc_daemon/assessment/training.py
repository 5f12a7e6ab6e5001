"""Builds a baseline from the references of one protocol.

Each third of the patients is scored by networks trained on the other two. Those scores set the
thresholds and reveal the bad series, which the final networks are then trained without.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.assessment.baseline import ArtefactNorm, Baseline, Profile
from mriqc_daemon.assessment.calibration import ICOCC_SCALE, TFC_SCALE, Norm
from mriqc_daemon.assessment.reference import Reference
from mriqc_daemon.detectors.artefact import Calibration
from mriqc_daemon.detectors.icocc import Icocc, IcoccSettings
from mriqc_daemon.detectors.runtime import Tick
from mriqc_daemon.detectors.tfc import Tfc, TfcSettings
from mriqc_daemon.records.errors import UserError

FEWEST_SERIES = 20
FEWEST_PATIENTS = 10
FOLDS = 3
OUTLIER_RATE = 0.005
"""A series beyond the threshold for this rate is left out of the final training."""


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    device: str = "cpu"
    tfc: TfcSettings = field(default_factory=TfcSettings)
    icocc: IcoccSettings = field(default_factory=IcoccSettings)


def require_enough(series: int) -> None:
    if series < FEWEST_SERIES:
        raise UserError(f"A baseline needs at least {FEWEST_SERIES} usable series; found {series}.")


def build_baseline(
    references: Sequence[Reference],
    name: str,
    recipe: Recipe | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Baseline:
    """`progress` is told the share done, after every step. Raising from it stops the training."""
    recipe = recipe or Recipe()
    require_enough(len(references))
    folds = patient_folds([reference.patient for reference in references], recipe.seed)
    artefact = _artefact_norm(references)
    steps, done = (FOLDS + 1) * (recipe.tfc.schedule.steps + recipe.icocc.schedule.steps), count(1)

    def train(chosen: NDArray[np.bool_]) -> tuple[Tfc, Icocc]:
        some = list(compress(references, chosen))
        return _train(some, recipe, lambda: progress(next(done) / steps))

    scores = np.empty((len(references), 2))
    for fold in range(FOLDS):
        networks = train(folds != fold)
        for i in np.flatnonzero(folds == fold).tolist():
            images = references[i].thumbnails.astype(np.float32)
            scores[i] = [network.score(images).min() for network in networks]
    tfc, icocc = Norm.fit(TFC_SCALE, scores[:, 0]), Norm.fit(ICOCC_SCALE, scores[:, 1])
    usual = np.all(scores >= [tfc.threshold(OUTLIER_RATE), icocc.threshold(OUTLIER_RATE)], axis=1)
    profile = Profile(
        name=name,
        seed=recipe.seed,
        series=len(references),
        patients=len({reference.patient for reference in references}),
        outliers=int((~usual).sum()),
        tfc_settings=recipe.tfc,
        icocc_settings=recipe.icocc,
        tfc=tfc,
        icocc=icocc,
        artefact=artefact,
    )
    return Baseline.sealed(profile, *train(usual))


def patient_folds(patients: Sequence[str], seed: int) -> NDArray[np.int64]:
    """A fold for each series, the same for all of one patient's."""
    distinct = list(dict.fromkeys(patients))
    if len(distinct) < FEWEST_PATIENTS:
        raise UserError(
            f"A baseline needs at least {FEWEST_PATIENTS} patients; found {len(distinct)}."
        )
    order = np.random.default_rng(seed).permutation(len(distinct))
    fold_of = dict(zip(distinct, order % FOLDS, strict=True))
    return np.array([fold_of[patient] for patient in patients])


def _train(references: Sequence[Reference], recipe: Recipe, tick: Tick) -> tuple[Tfc, Icocc]:
    images = np.concatenate([reference.thumbnails for reference in references], dtype=np.float32)
    networks = Tfc(recipe.tfc, recipe.seed), Icocc(recipe.icocc, recipe.seed)
    for network in networks:
        network.to(recipe.device).fit(images, tick)
    return networks


def _artefact_norm(references: Sequence[Reference]) -> ArtefactNorm | None:
    """That network never trains on a site's series, so all of them are out of sample."""
    statistics = [each.statistics for each in references if each.statistics is not None]
    if 2 * len(statistics) < len(references):
        return None
    if len({each.network for each in references}) > 1:
        raise UserError("The references were made by different versions of the artefact network.")
    return ArtefactNorm(references[0].network, Calibration.fit(statistics))
