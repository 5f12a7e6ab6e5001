"""Runs the protocol of ICOCC's paper on a set of 2-D images, with the product's own ICOCC.

FILE is an .npz with `images` (uint8, N x H x W) and `labels`. Each class in turn is the normal
one. The last line printed is JSON, with each method's AUC for each class.
"""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.rivals import RIVALS, best_setting, supervised
from mriqc_daemon.assessment.evaluation.figures import auc
from mriqc_daemon.detectors.icocc import SHIFTS_PER_AXIS, Icocc, IcoccSettings
from mriqc_daemon.detectors.runtime import Schedule, choose_device, seeded

TRAINING, NORMAL_TESTS, ODD_TESTS = 1000, 333, 1667
SUPERVISED_ODD = 200
WIDTHS = (16, 32, 64, 128)
PAPER_SCHEDULE = Schedule(steps=700, batch=128, learning_rate=2e-4, anneal=False)


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    odd: np.ndarray
    """For each test image, whether it is of another class."""


def split(images, normal, rng):
    """A small class gives half of its images to the test."""
    own, others = rng.permutation(np.flatnonzero(normal)), rng.permutation(np.flatnonzero(~normal))
    held_out = min(NORMAL_TESTS, len(own) // 2)
    test = np.concatenate([own[:held_out], others[:ODD_TESTS]])
    train, tests = (images[i, None] / np.float32(255) for i in (own[held_out:][:TRAINING], test))
    return Split(train, tests, ~normal[test])


def icocc_auc(data, settings, seed):
    icocc = Icocc(settings, seed).to(choose_device("auto"))
    icocc.fit(data.train)
    return auc(data.odd, -icocc.score(data.test))


def supervised_auc(data, settings):
    """As in the paper, its odd examples are taken out of the test set."""
    kept = len(data.test) - max(1, min(SUPERVISED_ODD, data.odd.sum() // 2))
    scores = supervised.score(data.train, data.test[kept:], data.test[:kept], settings)
    return auc(data.odd[:kept], scores)


def load(file):
    with np.load(file) as archive:
        if not {"images", "labels"} <= set(archive):
            raise click.UsageError("The file must hold `images` and `labels`.")
        images, labels = archive["images"], archive["labels"].ravel()
    if images.dtype != np.uint8 or images.ndim != 3 or min(images.shape[1:]) < SHIFTS_PER_AXIS:
        raise click.UsageError("`images` must be uint8, N x H x W, and at least 6 pixels a side.")
    counts = np.unique(labels, return_counts=True)[1]
    if len(labels) != len(images) or len(counts) < 2 or counts.min() < 4:
        raise click.UsageError("Give one label an image, and two classes or more of four images.")
    return images, labels


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--rivals", is_flag=True, help="Also OCSVM, COCSVM, DSEBM and DAGMM.")
@click.option("--supervised", "with_labels", is_flag=True, help="Also the oversampled WRN.")
@click.option("--rotate", is_flag=True, help="R1T36 in place of T36.")
@click.option("--steps", default=PAPER_SCHEDULE.steps, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=0, show_default=True)
def main(file, rivals, with_labels, rotate, steps, seed):
    images, labels = load(file)
    # The first stage works at about 32 pixels a side, which is what two cores can afford.
    stride = max(1, min(images.shape[1:]) // 32)
    schedule = replace(PAPER_SCHEDULE, steps=steps)
    settings = IcoccSettings((1, *images.shape[1:]), rotate, WIDTHS, stride, schedule)
    rng, results = np.random.default_rng(seed), []
    for label in np.unique(labels):
        data = split(images, labels == label, rng)
        aucs = {"icocc": icocc_auc(data, settings, seed)}
        with seeded(seed):
            for name, score in RIVALS.items() if rivals else ():
                aucs[name] = auc(data.odd, best_setting(score(data.train, data.test), data.odd))
            if with_labels:
                aucs["supervised"] = supervised_auc(data, settings)
        click.echo(f"class {label}: " + ", ".join(f"{name} {x:.3f}" for name, x in aucs.items()))
        results.append(aucs)
    by_method = {name: [round(aucs[name], 4) for aucs in results] for name in results[0]}
    click.echo("mean: " + ", ".join(f"{name} {np.mean(x):.3f}" for name, x in by_method.items()))
    click.echo(json.dumps(by_method))


if __name__ == "__main__":
    main()
