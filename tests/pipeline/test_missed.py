"""No header here gives a count, so only the node can know that an end of the stack is missing."""

import errno
import sqlite3
from tempfile import SpooledTemporaryFile

import pytest

from mriqc_daemon.dicom import limits
from mriqc_daemon.pipeline.inputs import read_instances
from mriqc_daemon.store import arrivals
from tests.support.bench import PASSED, small_series, workerless
from tests.support.waiting import wait_for
from tests.support.wire import Wire


@pytest.fixture
def bench(tmp_path):
    with workerless(tmp_path) as bench:
        yield bench


def is_whole(bench, instances):
    bench.node.settle()
    with bench.store.read() as db:
        job = bench.node.scorer._job(db, bench.series(instances))
    return not read_instances(job.instances).gaps


def send_to_a_full_disk(bench, instances):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bench.store.files, "free_bytes", lambda: 0)
        assert bench.send(instances) == [0xA700] * len(instances)


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_refused_last_images_reopen_the_series_and_a_resend_mends_it(bench):
    instances = small_series(6)
    bench.send(instances[:4])
    bench.conclude(instances, PASSED)
    send_to_a_full_disk(bench, instances[4:])
    assert (bench.series(instances).final, bench.series(instances).instances) == (False, 4)
    bench.send(instances[4:5])
    assert not is_whole(bench, instances)
    bench.send(instances)
    assert is_whole(bench, instances)
    assert bench.series(instances).instances == 6


def test_refused_first_images_count_once_the_series_is_known(bench):
    instances = small_series(6)
    send_to_a_full_disk(bench, instances[:2])
    assert bench.series(instances) is None
    bench.send(instances[2:])
    assert not is_whole(bench, instances)


def test_a_refused_second_copy_is_no_loss(bench):
    instances = small_series()
    bench.send(instances)
    before = bench.series(instances)
    send_to_a_full_disk(bench, instances)
    assert is_whole(bench, instances) and bench.series(instances) == before


def test_a_refusal_is_remembered_while_the_index_cannot_be_written(bench, monkeypatch):
    instances = small_series()
    bench.send(instances[:2])
    with monkeypatch.context() as patch:
        patch.setattr(arrivals, "add_missed", raising(sqlite3.OperationalError("disk is full")))
        send_to_a_full_disk(bench, instances[2:])
        bench.node.settle()
    assert not is_whole(bench, instances)


def test_an_object_that_could_not_even_be_spooled(bench, monkeypatch):
    instances = small_series(side=300)
    bench.send(instances[:2])
    monkeypatch.setattr(SpooledTemporaryFile, "write", raising(OSError(errno.ENOSPC, "No space")))
    assert bench.send(instances[2:]) == [0xA700]
    assert not is_whole(bench, instances)


def test_an_object_that_was_cut_off(bench):
    instances = small_series()
    bench.send(instances[:2])
    with Wire(bench.port) as wire:
        wire.begin_store(wire.encode(instances[2])[:-50])
    wait_for(lambda: bench.count("mriqc_associations_aborted_total"))
    assert not is_whole(bench, instances)


def test_images_past_the_limit_leave_one_entry(bench, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INSTANCES_PER_SERIES", 2)
    instances = small_series(6)
    bench.send(instances)
    assert not is_whole(bench, instances)
    with bench.store.read() as db:
        assert db["instances"].count == 3
