"""Real images in the sizes to be timed, and a stopwatch."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
from scipy import ndimage

from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.volume import Volume
from tests.support.node import RunningNode

Rows = Iterator[tuple[str, str]]


def clinical_files() -> list[Path]:
    return sorted(Path(os.environ["MRIQC_TEST_DATA"], "clinical-flair").glob("*.nii.gz"))


@cache
def stack(slices: int = 30, side: int = 256, patient: int = 0) -> Volume:
    """A clinical head, resampled to this size over the same field of view, in 12 bits."""
    head = read_nifti(clinical_files()[patient]).volumes[0].load()
    depth, rows, cols = head.voxels.shape
    zoomed = ndimage.zoom(head.voxels, (1, side / rows, side / cols), order=1)
    voxels = zoomed[np.arange(slices) * depth // slices] * (4000 / zoomed.max())
    return Volume(voxels.round(), head.affine * [depth / slices, rows / side, cols / side, 1])


def median_seconds(action: Callable[[], object], repeats: int = 7) -> float:
    """After one run that is not timed."""
    action()
    return median(seconds(action) for _ in range(repeats))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@contextmanager
def default_node(folder: Path, toml: str = "") -> Iterator[RunningNode]:
    node = RunningNode(folder, toml, quiet_seconds=60).start()
    try:
        yield node
    finally:
        node.kill()
