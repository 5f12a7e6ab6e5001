"""What the node costs when idle, and when it holds a great deal."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
from pynetdicom.sop_class import Verification

from benchmarks.timing.common import Rows, default_node, median_seconds, seconds, stack
from benchmarks.timing.receiving import wait_until_scored
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.store.directory import NodeStore
from tests.support.node import RunningNode, get
from tests.support.peers import save, storescu
from tests.support.wire import Wire

WATCH_S = 10
MILLION = """
    WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 1000000)
    INSERT INTO series (uid, number, description, source, origin, patient_name, patient_id,
        patient_issuer, birth_date, study_uid, accession_number, study_description, study_date,
        scanner_id, instances, first_image_at, last_image_at, quiet, final, purged, status)
    SELECT '2.25.' || n, n % 8, 't2_tse', 'MR', 'live', 'Patient^' || (n / 8), 'P' || (n / 8), '',
        '', '2.25.0.' || (n / 8), 'A' || (n / 8), 'Head', '', 1, 30, :now - 60 * (1000000 - n),
        :now - 60 * (1000000 - n), 1, 1, 1, 'passed' FROM counted"""


def idle_and_memory(folder: Path) -> Rows:
    with default_node(folder) as node:
        time.sleep(2)
        yield "CPU when idle", f"{_cpu_percent(node):.1f}% of a core"
        with ExitStack() as associations:
            for _ in range(32):
                associations.enter_context(Wire(node.dicom_port, sop_class=Verification))
            yield "CPU with 32 idle associations", f"{_cpu_percent(node):.1f}% of a core"
        for slices in (30, 2000):
            storescu(node.dicom_port, "+sd", save(mr_series(stack(slices)), folder / str(slices)))
            wait_until_scored(node)
            yield f"Peak memory of all processes after {slices} images", f"{_peak_mb(node):.0f} MB"


def with_a_million_results(folder: Path) -> Rows:
    with closing(NodeStore(folder / "data")) as store, store.write() as db:
        db.execute("INSERT INTO scanners VALUES (1, 'Simulated', 'MR', '1', '', ?)", [time.time()])
        db.execute(MILLION, {"now": time.time()})
    with default_node(folder) as node:
        first = seconds(lambda: get(f"{node.url}/metrics"))
        usual = median_seconds(lambda: get(f"{node.url}/metrics"))
        yield (
            "`/metrics` with a million results",
            f"{usual * 1000:.0f} ms, first {first * 1000:.0f}",
        )
        yield "CPU when idle, with a million results", f"{_cpu_percent(node):.1f}% of a core"


def _processes(node: RunningNode) -> list[psutil.Process]:
    return [psutil.Process(node.process.pid), *node.children()]


def _cpu_percent(node: RunningNode) -> float:
    def used_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in _processes(node))

    before = used_s()
    time.sleep(WATCH_S)
    return 100 * (used_s() - before) / WATCH_S


def _peak_mb(node: RunningNode) -> float:
    """The sum of each process's own peak, which can only overstate."""
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in _processes(node))
    return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024
