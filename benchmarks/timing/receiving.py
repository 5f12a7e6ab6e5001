"""Durable receive rate, from DCMTK's storescu."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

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


def against_orthanc(folder: Path) -> Rows:
    with running_orthanc(folder) as orthanc, default_node(folder) as node:
        for senders in (1, 4):
            ours, theirs = [], []
            for _ in range(RUNS):
                ours.append(_rate(node.dicom_port, senders))
                wait_until_scored(node)
                theirs.append(_rate(orthanc.dicom_port, senders))
            rate, peer = median(ours), median(theirs)
            result = f"{rate:.0f} a second; Orthanc {peer:.0f}; {rate / peer:.2f}×"
            yield f"Durable receive rate, {senders} sender(s)", result
        yield (
            "An image from a sender with Nagle on",
            f"{1000 / _rate(node.dicom_port, 1, '0'):.1f} ms",
        )


def wait_until_scored(node: RunningNode) -> None:
    def is_idle() -> bool:
        with store.read() as db:
            return not scoring.queue(db, 1)

    with node.store() as store:
        wait_for(is_idle)


def _rate(port: int, senders: int, no_delay: str = "1") -> float:
    """Images a second, of new instances, so that neither receiver can skip one."""
    with TemporaryDirectory() as scratch:
        folders = [save(mr_series(stack(IMAGES)), Path(scratch, str(n))) for n in range(senders)]
        os.sync()
        command = [tool("storescu"), "-aec", "MRIQC", "+sd", "127.0.0.1", str(port)]
        environment = {**os.environ, "TCP_NODELAY": no_delay}
        start = time.perf_counter()
        running = [subprocess.Popen([*command, each], env=environment) for each in folders]
        if any(sender.wait() for sender in running):
            raise RuntimeError("storescu failed")
        return senders * IMAGES / (time.perf_counter() - start)
