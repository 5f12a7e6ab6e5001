"""Compares the verdict with the papers' methods, their rivals and MRQy, all on the same splits.

    python -m benchmarks.compare [METHOD...]

Scores are kept in --cache. Methods named are run afresh; with none named, those not yet kept are.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import click
import numpy as np

from benchmarks.other_faults import FAULTS, spoil
from benchmarks.rivals import RIVALS, best_setting, mrqy
from mriqc_daemon.assessment.evaluation.figures import auc, bootstrap
from mriqc_daemon.assessment.evaluation.index import read_index
from mriqc_daemon.assessment.training import build_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.detectors.icocc import Icocc, IcoccSettings
from mriqc_daemon.detectors.runtime import seeded
from mriqc_daemon.detectors.tfc import Tfc, TfcSettings
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.preprocess import SIDE, thumbnail
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Volume

MOTION_TRAINING = 40


@dataclass(frozen=True)
class Split:
    train: list[Volume]
    good: list[Volume]
    bad: list[Volume]

    @property
    def test(self):
        return self.good + self.bad

    @property
    def is_bad(self):
        return np.arange(len(self.test)) >= len(self.good)


def shuffled(paths):
    volumes = [read_nifti(path).volumes[0].load() for path in paths]
    return [volumes[i] for i in np.random.default_rng(0).permutation(len(volumes))]


def real_motion(data):
    entries = read_index(data / "motion-adhd200/index.csv")
    good, bad = (shuffled(each.path for each in entries if each.bad is b) for b in (False, True))
    return Split(good[:MOTION_TRAINING], good[MOTION_TRAINING:], bad)


def clinical_halves(data):
    volumes = shuffled(sorted((data / "clinical-flair").glob("*.nii.gz")))
    return volumes[: len(volumes) // 2], volumes[len(volumes) // 2 :]


def simulated_faults(data):
    """Each held-out stack once as it is, and once with the next of the seven faults."""
    (train, good), rng = clinical_halves(data), np.random.default_rng(0)
    return Split(train, good, [spoil(v, kind, 1, rng) for v, kind in zip(good, cycle(FAULTS))])


def thumbnails(volumes, side=SIDE):
    return np.stack([thumbnail(volume, side) for volume in volumes])


def paper(make: Callable[[], Tfc | Icocc], split, side=SIDE):
    detector = make()
    detector.fit(thumbnails(split.train, side))
    return -detector.score(thumbnails(split.test, side))


def rival(score, split):
    with seeded(0):
        return best_setting(score(thumbnails(split.train), thumbnails(split.test)), split.is_bad)


def mrqy_outliers(python, split):
    rows = mrqy.metrics(split.train + split.test, python)
    return best_setting(mrqy.score(*np.split(rows, [len(split.train)])), split.is_bad)


def scan_of(volume):
    return Scan((), (ScanVolume(0, 0, lambda: volume),))


def verdict(split, with_baseline):
    assessor, baseline = Assessor("cpu"), None
    if with_baseline:
        references = [assessor.reference(scan_of(v), str(i)) for i, v in enumerate(split.train)]
        baseline = build_baseline(references, "comparison")
    return np.array(
        [assessor.assess(scan_of(v), baseline).verdict.score for v in split.test], float
    )


SPLITS = {"real-motion": real_motion, "simulated-faults": simulated_faults}
METHODS = {
    "verdict": partial(verdict, with_baseline=True),
    "verdict-shipped": partial(verdict, with_baseline=False),
    "tfc-mse": partial(paper, lambda: Tfc(TfcSettings())),
    "tfc-ssim": partial(paper, lambda: Tfc(TfcSettings(loss="ssim"))),
    "tfc-256": partial(paper, lambda: Tfc(TfcSettings(side=256)), side=256),
    "icocc-t36": partial(paper, lambda: Icocc(IcoccSettings())),
    "icocc-r1t36": partial(paper, lambda: Icocc(IcoccSettings(rotate=True))),
    **{name: partial(rival, score) for name, score in RIVALS.items()},
}


def cells(bad, scores, ours):
    """The AUC, and the verdict's lead over it on the same resamples."""
    area = bootstrap(lambda i: auc(bad[i], scores[i]), bad)
    if ours is None or ours is scores:
        return f"{area:.3f} | "
    lead = bootstrap(lambda i: auc(bad[i], ours[i]) - auc(bad[i], scores[i]), bad)
    return f"{area:.3f} | {lead:+.2f}"


@click.command(help=__doc__)
@click.argument("afresh", metavar="[METHOD]...", nargs=-1, type=click.Choice([*METHODS, "mrqy"]))
@click.option("--data", envvar="MRIQC_TEST_DATA", required=True, type=Path)
@click.option("--mrqy-python", envvar="MRQY_PYTHON", help="The Python that has MRQy 0.0.3.")
@click.option("--cache", type=Path, default="build/comparison", show_default=True)
def main(afresh, data, mrqy_python, cache):
    methods = METHODS | ({"mrqy": partial(mrqy_outliers, mrqy_python)} if mrqy_python else {})
    if "mrqy" in afresh and not mrqy_python:
        raise click.UsageError("MRQy needs --mrqy-python.")
    cache.mkdir(parents=True, exist_ok=True)
    for title, make in SPLITS.items():
        split = make(data)
        files = {name: cache / f"{title}-{name}.npy" for name in [*METHODS, "mrqy"]}
        for name in afresh or [name for name in methods if not files[name].exists()]:
            start = time.monotonic()
            np.save(files[name], methods[name](split))
            click.echo(f"{title}: ran {name} in {time.monotonic() - start:.0f} s", err=True)
        scores = {name: np.load(file) for name, file in files.items() if file.exists()}
        sizes = f"{len(split.train)} for training, {len(split.good)} good and {len(split.bad)} bad"
        click.echo(f"\n{title}: {sizes}\n\n| Method | AUC | The verdict's lead |\n|---|---|---|")
        for name, each in scores.items():
            click.echo(f"| {name} | {cells(split.is_bad, each, scores.get('verdict'))} |")


if __name__ == "__main__":
    main()
