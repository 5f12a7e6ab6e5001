"""From the Success for a series' last image to its provisional verdict in the store."""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL

import numpy as np

from benchmarks.timing.common import Rows, clinical_files, default_node, stack
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.store import series
from mriqc_daemon.store.directory import Store
from tests.support.waiting import wait_for
from tests.support.wire import Wire

SIZES = ((30, 256), (176, 256), (40, 1024))
SCANNERS = 5
SERIES_EACH = 8
MEAN_GAP_S = 6
"""Between one scanner's series: some thirty times a real scanner's pace."""

Prepared = tuple[str, list[bytes]]


def to_verdict(folder: Path) -> Rows:
    with default_node(folder) as node, node.store() as store:
        for slices, side in SIZES:
            times = [_latency(node.dicom_port, store, _prepare(slices, side, n)) for n in range(7)]
            yield f"Last image to verdict, {slices}×{side}×{side}", f"{np.median(times):.2f} s"
        times = [_latency(node.dicom_port, store, _prepare(), release=False) for _ in range(7)]
        yield "The same for 30×256×256, association left open", f"{np.median(times):.2f} s"


def under_load(folder: Path) -> Rows:
    """Each scanner sends one large series of each size, and otherwise the usual size."""
    sizes = [*SIZES, *[SIZES[0]] * (SERIES_EACH - len(SIZES))]
    work = [[_prepare(*size) for size in sizes] for _ in range(SCANNERS)]

    def scanner(number: int) -> list[float]:
        rng, times = random.Random(number), []
        for prepared in rng.sample(work[number], SERIES_EACH):
            time.sleep(rng.uniform(0, 2 * MEAN_GAP_S))
            times.append(_latency(node.dicom_port, store, prepared))
        return times

    with default_node(folder) as node, node.store() as store, _training(folder):
        times = np.concatenate(list(ThreadPoolExecutor(SCANNERS).map(scanner, range(SCANNERS))))
    result = f"{np.median(times):.2f} s median, {np.percentile(times, 95):.2f} s 95th percentile"
    yield f"Last image to verdict, {SCANNERS} scanners and a training, {len(times)} series", result


@contextmanager
def _training(folder: Path) -> Iterator[None]:
    """`train` over and over, on one thread and at the priority that the node gives its own."""
    train = [
        sys.executable,
        "-m",
        "mriqc_daemon",
        "train",
        *clinical_files(),
        "--out",
        folder / "b",
    ]
    forever = ["nice", "-n", "19", "sh", "-c", 'while "$@"; do :; done', "sh", *train]
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        forever, env=environment, stdout=DEVNULL, stderr=DEVNULL, process_group=0
    ) as process:
        yield
        if process.poll() is not None:
            raise RuntimeError("the training failed")
        os.killpg(process.pid, signal.SIGKILL)


def _prepare(slices: int = 30, side: int = 256, patient: int = 0) -> Prepared:
    instances = mr_series(stack(slices, side, patient))
    return instances[0].SeriesInstanceUID, list(map(Wire.encode, instances))


def _latency(port: int, store: Store, prepared: Prepared, *, release: bool = True) -> float:
    series_uid, images = prepared

    def judged_at() -> float | None:
        with store.read() as db:
            judgement = series.judgement(db, series.by_uid(db, series_uid).id)
        stacks = judgement.verdict.stacks if judgement else ()
        return judgement.judged_at if stacks and stacks[0].slices == len(images) else None

    with Wire(port) as wire:
        if any(wire.store(image) for image in images):
            raise RuntimeError("an image was refused")
        acknowledged_at = time.time()
        if not release:
            wait_for(judged_at)
    return wait_for(judged_at) - acknowledged_at
