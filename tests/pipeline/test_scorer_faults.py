"""The scorer, with a stand-in for a worker that does as each test says."""

from collections import deque

import pytest

from mriqc_daemon.pipeline import scorer
from mriqc_daemon.pipeline.jobs import Judgement
from mriqc_daemon.pipeline.worker import WorkerLostError
from tests.support.bench import PASSED, small_series, workerless
from tests.support.peers import Pacs
from tests.support.waiting import wait_for


@pytest.fixture
def bench(tmp_path):
    with workerless(tmp_path, Pacs("DOWN").toml('send = "all"')) as bench:
        yield bench
        bench.node.scorer.loop.stop()
        bench.node.scorer.loop.join()


def start_scoring(bench, monkeypatch, judge):
    """`judge` is given all jobs in hand, and answers the first."""

    class StandIn:
        device, capacity, is_alive = "cuda", 8, True

        def __init__(self, _):
            self.jobs = deque()

        def wait_until_ready(self):
            pass

        def submit(self, key, job):
            self.jobs.append((key, job))

        def collect(self):
            judgement = judge([job for _, job in self.jobs])
            return self.jobs.popleft()[0], judgement, 0

    monkeypatch.setattr(scorer, "Worker", StandIn)
    bench.node.scorer.loop.start()


def test_only_the_series_that_kills_a_shared_worker_fails(bench, monkeypatch):
    batches = [small_series(slices) for slices in (2, 5, 3)]
    for instances in batches:
        bench.send(instances)

    def judge(jobs):
        if any(len(job.instances) == 5 for job in jobs):
            raise WorkerLostError("crashed")
        return Judgement(PASSED)

    start_scoring(bench, monkeypatch, judge)
    wait_for(lambda: all(bench.series(instances).status for instances in batches))
    assert [bench.series(instances).status for instances in batches] == [
        "passed",
        "failed",
        "passed",
    ]


def test_a_result_that_cannot_be_kept_holds_up_no_other(bench, monkeypatch):
    odd, usual = small_series(2), small_series(3)
    bench.send(odd + usual)
    answers = {2: Judgement(PASSED, report_header=object()), 3: Judgement(PASSED)}
    start_scoring(bench, monkeypatch, lambda jobs: answers[len(jobs[0].instances)])
    wait_for(lambda: bench.series(odd).status == "failed")
    assert bench.series(usual).status == "passed"


def test_a_pass_is_superseded_when_a_late_image_kills_the_worker(bench, monkeypatch):
    instances = small_series()
    bench.send(instances[:2])
    bench.conclude(instances, PASSED)
    bench.send(instances[2:])

    def crash(_):
        raise WorkerLostError("crashed")

    start_scoring(bench, monkeypatch, crash)
    wait_for(lambda: bench.series(instances).status == "failed")
    monkeypatch.setattr(scorer.time, "time", lambda now=scorer.time.time: now() + 100)
    bench.node.scorer.settle({})
    bench.wait_for_reporter()
    assert bench.deliveries(instances) == [(1, "DOWN", "cancelled")]
    assert bench.store.files.report(instances[0].SeriesInstanceUID, 2).exists()
