"""Durable receive rate, from DCMTK's storescu."""

import os
import subprocess
import time
from itertools import count, islice
from pathlib import Path
from statistics import median

from benchmarks.timing.common import Rows, default_node, stack
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.store import scoring
from tests.support.node import RunningNode
from tests.support.orthanc import running_orthanc
from tests.support.peers import save
from tests.support.tools import tool
from tests.support.waiting import wait_for

IMAGES = 500
RUNS = 3
MARK = 10**20


def against_orthanc(folder: Path) -> Rows:
    template = save(mr_series(stack(IMAGES), SeriesInstanceUID=f"2.25.{MARK}"), folder / "template")
    batches = (_as_new_series(template, folder / f"batch{n}", MARK + 1 + n) for n in count())
    with running_orthanc(folder) as orthanc, default_node(folder) as node:
        for senders in (1, 4):
            ours, theirs = [], []
            for _ in range(RUNS):
                sent = list(islice(batches, senders))
                theirs.append(_rate(orthanc.dicom_port, sent))
                ours.append(_rate(node.dicom_port, sent))
                wait_until_scored(node)
            rate, peer = median(ours), median(theirs)
            result = f"{rate:.0f} a second; Orthanc {peer:.0f}; {rate / peer:.2f}×"
            yield f"Durable receive rate, {senders} sender(s)", result
        rate = _rate(node.dicom_port, [next(batches)], no_delay="0")
        yield "An image from a sender with Nagle on", f"{1000 / rate:.1f} ms"


def wait_until_scored(node: RunningNode) -> None:
    def is_idle() -> bool:
        with store.read() as db:
            return not scoring.queue(db, 1)

    with node.store() as store:
        wait_for(is_idle)


def _as_new_series(template: Path, folder: Path, mark: int) -> Path:
    """Both receivers know an instance by its series too, so neither can skip these."""
    folder.mkdir()
    for file in template.iterdir():
        (folder / file.name).write_bytes(file.read_bytes().replace(b"%d" % MARK, b"%d" % mark))
    return folder


def _rate(port: int, folders: list[Path], no_delay: str = "1") -> float:
    """Images a second, with a sender for each folder."""
    os.sync()
    command = [tool("storescu"), "-aec", "MRIQC", "+sd", "127.0.0.1", str(port)]
    environment = {**os.environ, "TCP_NODELAY": no_delay}
    start = time.perf_counter()
    running = [subprocess.Popen([*command, each], env=environment) for each in folders]
    if any(sender.wait() for sender in running):
        raise RuntimeError("storescu failed")
    return len(folders) * IMAGES / (time.perf_counter() - start)
