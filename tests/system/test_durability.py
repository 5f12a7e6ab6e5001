"""Nothing that was acknowledged is lost."""

import random
import re
import socket
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from pydicom.uid import generate_uid
from pynetdicom.sop_class import Verification

from mriqc_daemon.dicom.synthesis import mr_series
from tests.support.bench import small_series
from tests.support.node import RunningNode, is_gone
from tests.support.peers import Pacs
from tests.support.tools import tool
from tests.support.volumes import head
from tests.support.waiting import wait_for
from tests.support.wire import Wire

STEPS = {
    "sync parent": r"f(data)?sync\(\d+<.*/images>",
    "sync file": r"f(data)?sync\(\d+<.*/images/\w+/\w+\.(dcm|part)>",
    "name file": r"rename.*\.part.*\.dcm",
    "sync folder": r"f(data)?sync\(\d+<.*/images/\w+>",
    "sync index": r"f(data)?sync\(\d+<.*/mriqc\.db-wal>",
    "answer": r'sendto\(\d+<.*>, "\\4\\0',
}


def test_the_image_and_its_index_entry_are_synced_before_success(tmp_path):
    calls = "trace=fsync,fdatasync,rename,renameat,renameat2,sendto"
    with RunningNode(tmp_path) as node:
        command = [tool("strace"), "-ff", "-y", "-e", calls, "-o", tmp_path / "trace"]
        pid = str(node.process.pid)
        with subprocess.Popen([*command, "-p", pid], stderr=subprocess.PIPE) as strace:
            assert b"attached" in strace.stderr.readline()
            first, second = small_series(slices=2)
            assert node.send([first, second, first]) == [0, 0, 0]
            strace.terminate()
    (thread,) = (text for f in tmp_path.glob("trace.*") if "images" in (text := f.read_text()))
    steps = [name for line in thread.splitlines() for name in STEPS if re.match(STEPS[name], line)]
    new = ["sync file", "sync folder", "sync index", "answer"]
    replacement = ["sync file", "name file", *new[1:]]
    assert steps[:14] == ["sync parent", *new, *new, *replacement]


@pytest.mark.parametrize(
    "kills", [3, pytest.param(50, marks=[pytest.mark.soak, pytest.mark.timeout(1800)])]
)
def test_kill_9_at_random_moments_loses_nothing(tmp_path, kills):
    rng, volume = random.Random(1), head(slices=6)
    acknowledged = defaultdict(int)

    def keep_sending(port):
        with suppress(OSError):
            for _ in range(6):
                with Wire(port) as wire:
                    for instance in mr_series(volume):
                        assert wire.store(wire.encode(instance)) == 0
                        acknowledged[instance.SeriesInstanceUID] += 1

    with Pacs() as pacs, ThreadPoolExecutor() as pool:
        node = RunningNode(tmp_path, pacs.toml('send = "all"'), quiet_seconds=0.5)
        for kill in range(kills):
            moment = ("receiving", "scoring", "sending")[kill % 3]
            killed = threading.Event()
            node.start(until_healthy=moment != "receiving")
            pacs.answer = lambda _, m=moment, k=killed: (
                (m == "sending" and k.wait(120) and 0xA700) or 0
            )
            images, reports = sum(acknowledged.values()), len(pacs.received)
            sender = pool.submit(keep_sending, node.dicom_port)
            if moment == "receiving":
                images += rng.randint(1, 30)
                wait_for(lambda n=images: sum(acknowledged.copy().values()) >= n)
            elif moment == "scoring":
                time.sleep(rng.uniform(0, 1.5))
            else:
                wait_for(lambda n=reports: len(pacs.received) > n)
            children = node.children()
            node.kill()
            killed.set()
            sender.result()
            wait_for(lambda children=children: all(map(is_gone, children)))

        pacs.answer = lambda _: 0
        with node:
            wait_for(lambda: all(map(is_settled, node.results().values())), 600)
            results = node.results()

    for series_uid, count in acknowledged.items():
        record = results[series_uid]
        assert count <= record["instances"] == record["stacks"][0]["slices"]
        reports = {report.SOPInstanceUID for report in pacs.of_study(record["study_instance_uid"])}
        assert len(reports) == (record["status"] != "not_checked")
    assert len(pacs.received) > len({report.SOPInstanceUID for report in pacs.received})


def is_settled(record):
    delivered = [report["state"] for report in record["reports"]] == ["delivered"]
    return record["final"] and (delivered or record["status"] == "not_checked")


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_5000_associations_and_bare_connections_leave_the_node_flat(tmp_path):
    (instance,) = small_series(slices=1)
    template, old_uid = Wire.encode(instance), instance.SOPInstanceUID.encode()

    def visit(number):
        socket.create_connection(("127.0.0.1", node.dicom_port)).close()
        if number % 10:
            with Wire(node.dicom_port, sop_class=Verification):
                return
        with Wire(node.dicom_port) as wire:
            new_uid = generate_uid().encode()[: len(old_uid)]
            assert wire.store(template.replace(old_uid, new_uid)) == 0

    def usage_after(visits):
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(visit, range(visits)))
        node.final(instance.SeriesInstanceUID)
        process = psutil.Process(node.process.pid)
        return process.memory_info().rss / 2**20, process.num_threads(), process.num_fds()

    with RunningNode(tmp_path) as node:
        warm, soaked = usage_after(1000), usage_after(5000)
        print(f"MB, threads and descriptors: {warm} warm, {soaked} after the soak")
    assert soaked[0] < warm[0] + 20
    assert soaked[1] <= warm[1] + 2
    assert soaked[2] <= warm[2] + 8
