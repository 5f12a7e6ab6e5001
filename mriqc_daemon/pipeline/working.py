"""Inside the worker process: takes jobs from the node and answers each."""

import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.config import Config
from mriqc_daemon.logs import configure_logging
from mriqc_daemon.pipeline.jobs import Job
from mriqc_daemon.pipeline.judge import judge
from mriqc_daemon.pipeline.remote import celery_required
from mriqc_daemon.pipeline.worker import WorkerLostError
from mriqc_daemon.records.errors import UserError

SERIES_AT_ONCE = {"cpu": 1, "cuda": 8}
"""One series keeps the cores busy. A GPU wants several, so that their batches can be joined."""


def serve_jobs(pipe: Connection, config: Config) -> None:
    configure_logging(as_json=config.logging.format == "json")
    try:
        assessor, capacity = _back_end(config)
    except UserError as error:
        pipe.send(error)
        return
    pipe.send((assessor.device, capacity))
    sending = threading.Lock()

    def answer(key: int, job: Job) -> None:
        outcome: object
        try:
            outcome = key, judge(assessor, job)
        except Exception as error:  # noqa: BLE001
            # Only where it happened: the message may quote a header.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            outcome = WorkerLostError(f"raised {type(error).__name__} in {frame.name}")
        with sending:
            pipe.send(outcome)

    with ThreadPoolExecutor(capacity) as lanes, suppress(EOFError):
        while True:
            lanes.submit(answer, *pipe.recv())


def _back_end(config: Config) -> tuple[Assessor, int]:
    device, rate = config.worker.device, config.scoring.false_alarm_rate
    if broker := config.worker.broker:
        with celery_required():
            from mriqc_daemon.pipeline.remote.client import RemoteAssessor
        return RemoteAssessor(broker, device, rate), broker.series_at_once
    assessor = Assessor(device, rate)
    return assessor, SERIES_AT_ONCE[assessor.device]
