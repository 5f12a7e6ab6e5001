"""The supervised process that decodes pixels and runs the models."""

import signal
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from mriqc_daemon.config import Config
from mriqc_daemon.pipeline.child import SPAWN, become_child
from mriqc_daemon.pipeline.jobs import Job, Judgement
from mriqc_daemon.records.errors import UserError

START_TIMEOUT_S = 300
WATCH_INTERVAL_S = 0.1


class WorkerLostError(Exception):
    """The worker is gone. The message finishes the sentence "The worker ..."."""


class Worker:
    """One life of the process: once lost, it is replaced by another."""

    def __init__(self, config: Config) -> None:
        self._settings = config.worker
        self._pipe, far_end = SPAWN.Pipe()
        self._process = SPAWN.Process(target=_work, args=(far_end, config), daemon=True)
        self._process.start()
        far_end.close()
        self.device: str | None = None
        """Known once its models are loaded."""

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def wait_until_ready(self) -> None:
        """Raises UserError if the configuration or the models are at fault."""
        self.device = self._answer(START_TIMEOUT_S)

    def judge(self, job: Job) -> Judgement:
        with suppress(OSError):  # a dead worker shows in the answer
            self._pipe.send(job)
        judgement: Judgement = self._answer(self._settings.timeout_seconds)
        return judgement

    def kill(self) -> None:
        self._process.kill()
        self._process.join(2)

    def _answer(self, timeout_s: float) -> Any:
        try:
            self._watch(timeout_s)
            answer = self._pipe.recv()
        except (EOFError, OSError, psutil.NoSuchProcess):
            self._process.join(2)
            answer = WorkerLostError(_cause_of_death(self._process.exitcode))
        except WorkerLostError as error:
            answer = error
        if isinstance(answer, Exception):
            self.kill()
            raise answer
        return answer

    def _watch(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        limit_mb = self._settings.memory_limit_mb
        while not self._pipe.poll(WATCH_INTERVAL_S):
            if time.monotonic() > deadline:
                raise WorkerLostError(f"took more than {timeout_s:g} s")
            if psutil.Process(self._process.pid).memory_info().rss > limit_mb << 20:
                raise WorkerLostError(f"took more than {limit_mb} MB of memory")


def _cause_of_death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    if exit_code and exit_code < 0:
        return f"crashed ({signal.strsignal(-exit_code)})"
    return f"exited with status {exit_code}"


def _work(pipe: Connection, config: Config) -> None:
    become_child()
    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.pipeline.judge import judge

    try:
        assessor = Assessor(config.worker.device, config.scoring.false_alarm_rate)
        pipe.send(assessor.device)
        while True:
            pipe.send(judge(assessor, pipe.recv()))
    except EOFError:
        return
    except UserError as error:
        pipe.send(error)
    except Exception as error:  # noqa: BLE001
        # Only where it happened: the message may quote a header.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        pipe.send(WorkerLostError(f"raised {type(error).__name__} in {frame.name}"))
