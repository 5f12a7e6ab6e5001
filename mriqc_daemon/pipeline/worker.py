"""Supervises the process that decodes pixels and runs the models."""

import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from mriqc_daemon.config import Config
from mriqc_daemon.pipeline.child import SPAWN, become_child
from mriqc_daemon.pipeline.jobs import Job, Judgement

START_TIMEOUT_S = 300
WATCH_INTERVAL_S = 0.05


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
        self._submitted_at: dict[int, float] = {}
        self.device: str | None = None
        """Known once its models are loaded."""
        self.capacity = 0
        """How many jobs it takes at a time."""

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def wait_until_ready(self) -> None:
        """Raises UserError if the configuration or the models are at fault."""
        since = time.monotonic()
        while (ready := self._receive(since, START_TIMEOUT_S)) is None:
            pass
        self.device, self.capacity = ready

    def submit(self, key: int, job: Job) -> None:
        self._submitted_at[key] = time.monotonic()
        with suppress(OSError):  # a dead worker shows in `collect`
            self._pipe.send((key, job))

    def collect(self) -> tuple[int, Judgement, float] | None:
        """A finished job's key, judgement and seconds taken; None if none is done in a moment."""
        answer = self._receive(min(self._submitted_at.values()), self._settings.timeout_seconds)
        if answer is None:
            return None
        key, judgement = answer
        return key, judgement, time.monotonic() - self._submitted_at.pop(key)

    def kill(self) -> None:
        self._process.kill()
        self._process.join(2)

    def _receive(self, since: float, timeout_s: float) -> Any:
        try:
            if self._pipe.poll(WATCH_INTERVAL_S):
                answer = self._pipe.recv()
            else:
                answer = self._excess(time.monotonic() - since, timeout_s)
        except (EOFError, OSError, psutil.NoSuchProcess):
            self._process.join(2)
            answer = WorkerLostError(_cause_of_death(self._process.exitcode))
        if isinstance(answer, Exception):
            self.kill()
            raise answer
        return answer

    def _excess(self, elapsed_s: float, timeout_s: float) -> WorkerLostError | None:
        limit_mb = self._settings.memory_limit_mb
        if elapsed_s > timeout_s:
            return WorkerLostError(f"took more than {timeout_s:g} s")
        if psutil.Process(self._process.pid).memory_info().rss > limit_mb << 20:
            return WorkerLostError(f"took more than {limit_mb} MB of memory")
        return None


def _cause_of_death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    if exit_code and exit_code < 0:
        return f"crashed ({signal.strsignal(-exit_code)})"
    return f"exited with status {exit_code}"


def _work(pipe: Connection, config: Config) -> None:
    become_child()
    from mriqc_daemon.pipeline.working import serve_jobs

    serve_jobs(pipe, config)
