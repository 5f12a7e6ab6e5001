"""The training process is real here, but is stopped or fails before it trains."""

import multiprocessing

import psutil
import pytest

from mriqc_daemon.pipeline.learning import learner
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.store import baselines
from tests.support.learning import open_clinic
from tests.support.node import is_gone
from tests.support.waiting import wait_for


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr(learner, "BUSY_POLL_S", 0.02)
    started = []

    def start(clinic):
        started.append(learner.Learner(clinic.config, clinic.store))
        started[-1].loop.start()
        return started[-1]

    yield start
    for each in started:
        each.stop()


def training_process(besides=()):
    def find():
        children = multiprocessing.active_children()
        return [c.pid for c in children if c.name == "training" and c.pid not in besides]

    return psutil.Process(wait_for(find)[0])


def test_training_yields_and_a_clean_stop_does_not_count_against_it(clinic, start):
    clinic.scan_many()
    running = start(clinic)
    process = training_process()
    wait_for(lambda: process.nice() == 19)
    running.stop()
    assert is_gone(process)
    version = clinic.read(baselines.in_training)
    assert version.starts == 0
    start(clinic)
    training_process(besides=[process.pid])
    assert clinic.read(baselines.in_training).id == version.id


def test_a_training_that_keeps_dying_is_given_up(clinic, start):
    clinic.scan_many()
    start(clinic)
    killed = []
    for _ in range(learner.MAX_STARTS):
        process = training_process(besides=killed)
        process.kill()
        killed.append(process.pid)
    wait_for(lambda: clinic.states() == ["failed"])
    assert clinic.begin() is None


def test_a_cancelled_training_is_stopped(clinic, start):
    clinic.scan_many()
    start(clinic)
    process = training_process()
    with clinic.physicist() as physicist:
        physicist.ignore(1, True)
    wait_for(lambda: is_gone(process))
    assert clinic.states() == []


def test_damaged_references_fail_the_training_with_a_reason(tmp_path, start):
    with open_clinic(tmp_path, niceness=0) as clinic:
        clinic.scan_many()
        for path in Folders(clinic.store.root).references.iterdir():
            path.write_bytes(path.read_bytes()[:100])
        running = start(clinic)
        wait_for(lambda: clinic.states() == ["failed"])
        running.stop()
        assert "at least 20 usable series" in clinic.read(baselines.by_id, 1).problem
