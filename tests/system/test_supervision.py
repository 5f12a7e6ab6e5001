"""A worker that dies, a disk that fills, and an orderly stop."""

import signal
import subprocess
import threading

import pytest

from mriqc_daemon.config import load_config
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.pipeline.worker import Worker, WorkerLostError
from tests.support.bench import small_series, workerless
from tests.support.node import RunningNode, get, is_gone
from tests.support.peers import Pacs
from tests.support.volumes import head
from tests.support.waiting import wait_for
from tests.support.wire import Wire


def test_a_series_that_keeps_killing_the_worker_fails_and_can_be_retried(tmp_path):
    instances = mr_series(head())
    series_uid = instances[0].SeriesInstanceUID
    with RunningNode(tmp_path, "[worker]\ntimeout_seconds = 4") as node:
        # Whoever opens a pipe that has no writer hangs.
        node.worker().suspend()
        node.send(instances)
        with node.store() as store:
            image = store.files.image(series_uid, instances[0].SOPInstanceUID)
        content = image.read_bytes()
        image.unlink()
        subprocess.run(["mkfifo", image], check=True)
        record = node.final(series_uid)
        assert record["status"] == "failed"
        assert "tried 3 times" in record["reason"] and "took more than 4 s" in record["reason"]

        image.unlink()
        image.write_bytes(content)
        wait_for(lambda: node.health() == 200)
        node.worker().send_signal(signal.SIGSEGV)
        wait_for(lambda: node.metric("mriqc_worker_restarts_total") == 4)
        assert "1 series" in node.command("retry", series_uid).stdout
        assert node.final(series_uid)["score"] is not None


def test_a_worker_over_its_memory_limit_is_killed():
    worker = Worker(load_config(None, {"worker.memory_limit_mb": 30}))
    with pytest.raises(WorkerLostError, match="more than 30 MB of memory"):
        worker.wait_until_ready()
    assert not worker.is_alive


def test_a_low_disk_answers_a700(tmp_path):
    with workerless(tmp_path, f"[storage]\nmin_free_mb = {1 << 40}") as bench:
        instances = small_series()
        assert bench.send(instances) == [0xA700] * 3
        assert bench.series(instances) is None
        assert "the disk is full or failing" in bench.node.problems()


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]).returncode:
        pytest.skip("mounting a small disk takes root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def is_incomplete(record):
    return any(finding["kind"] == "incomplete" for finding in record["findings"])


def test_a_full_disk_refuses_shows_and_recovers_by_itself(tmp_path, small_disk):
    instances, large = mr_series(head()), small_series(slices=1, side=2000)
    with RunningNode(tmp_path, "[storage]\nmin_free_mb = 0") as node:
        assert node.send(instances[:4]) == [0] * 4
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(32 << 20))
        assert node.send(instances[4:] + large) == [0xA700] * 5
        assert get(f"{node.url}/healthz") == (503, "the disk is full or failing\n")
        assert node.metric("mriqc_disk_low") == 1
        assert node.metric("mriqc_images_total", outcome="no_space") == 5
        (small_disk / "filler").unlink()
        short = node.wait_until(instances[0].SeriesInstanceUID, is_incomplete)
        assert (short["status"], short["instances"]) == ("flagged", 4)
        record = node.judge(instances[4:])
        assert not is_incomplete(record)
        assert (record["instances"], record["stacks"][0]["slices"]) == (8, 8)
        assert node.health() == 200


def test_sigterm_lets_a_transfer_finish_and_waits_for_no_stalled_peer(tmp_path):
    first, second = mr_series(head()), small_series(slices=1)
    resume = threading.Event()
    with Pacs() as pacs, RunningNode(tmp_path, pacs.toml('send = "all"')) as node:
        pacs.answer = lambda _: resume.wait(300) and 0
        node.judge(first)
        wait_for(lambda: pacs.received)
        children = node.children()
        with Wire(node.dicom_port) as stalled, Wire(node.dicom_port) as finishing:
            stalled.begin_store(bytes(100))
            finishing.begin_store(finishing.encode(second[0]))
            node.process.send_signal(signal.SIGTERM)
            wait_for(lambda: "Stopping" in node.log)
            assert finishing.finish_store() == 0
            finishing.begin_store(bytes(100))
            assert node.process.wait(10) == 0
        resume.set()
        wait_for(lambda: all(map(is_gone, children)))
        assert node.results()[second[0].SeriesInstanceUID]["instances"] == 1
        assert "Traceback" not in node.log
