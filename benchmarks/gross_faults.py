"""How well TFC and ICOCC, each alone, see strong noise and a head a quarter of the view off centre.

    python -m benchmarks.gross_faults

A baseline is trained with the default settings on half of the clinical FLAIR stacks, and the other
half is told from its spoiled copies. Exits 1 if an AUC is below 0.95.
"""

import sys
import time
from pathlib import Path

import click
import numpy as np

from benchmarks.compare import clinical_halves, scan_of, thumbnails
from mriqc_daemon.assessment.evaluation.figures import auc
from mriqc_daemon.assessment.training import build_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.imaging.faults import tissue_signal
from mriqc_daemon.imaging.volume import Volume

REQUIRED_AUC = 0.95


def noisy(voxels, rng):
    real, imaginary = rng.normal(0, 0.3 * tissue_signal(voxels), (2, *voxels.shape))
    return np.hypot(voxels + real, imaginary).astype(np.float32)


def wrapped(voxels, rng):
    axis = rng.choice([1, 2])
    return np.roll(voxels, rng.choice([-1, 1]) * voxels.shape[axis] // 4, axis)


def cut_off(voxels, rng):
    padded = np.pad(voxels, [(0, 0), *((side // 2, side // 2) for side in voxels.shape[1:])])
    axis = rng.choice([1, 2])
    moved = np.roll(padded, rng.choice([-1, 1]) * voxels.shape[axis] // 4, axis)
    return moved[:, *(slice(side // 2, side // 2 + side) for side in voxels.shape[1:])]


FAULTS = {"Rician noise": noisy, "shift, wrapped": wrapped, "shift, cut off": cut_off}


def separation(tfc, icocc, good):
    """For each fault, TFC's and ICOCC's AUC."""
    rng, bad = np.random.default_rng(0), np.arange(2 * len(good)) >= len(good)
    results = {}
    for name, fault in FAULTS.items():
        images = thumbnails(good + [Volume(fault(v.voxels, rng), v.affine) for v in good])
        results[name] = auc(bad, -tfc.score(images)), auc(bad, -icocc.score(images))
    return results


@click.command(help=__doc__)
@click.option("--data", envvar="MRIQC_TEST_DATA", required=True, type=Path)
def main(data):
    (train, good), assessor = clinical_halves(data), Assessor("cpu")
    references = [assessor.reference(scan_of(v), str(i)) for i, v in enumerate(train)]
    baseline = build_baseline(references, "clinical")
    results = separation(baseline.tfc, baseline.icocc, good)
    click.echo("| Fault | TFC | ICOCC |\n|---|---|---|")
    for name, (tfc, icocc) in results.items():
        click.echo(f"| {name} | {tfc:.3f} | {icocc:.3f} |")
    start = time.process_time()
    for volume in good:
        image = thumbnails([volume])
        baseline.tfc.score(image), baseline.icocc.score(image)
    click.echo(f"Both take {(time.process_time() - start) / len(good):.3f} CPU seconds a series.")
    sys.exit(int(np.min(list(results.values())) < REQUIRED_AUC))


if __name__ == "__main__":
    main()
