"""A thread that works through a queue in the store."""

import logging
import sqlite3
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

PAUSE_AFTER_ERROR_S = 2.0


class Loop(threading.Thread):
    """Calls `step`, then rests for as many seconds as it returns, or until woken."""

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        super().__init__(name=name, daemon=True)
        self._step = step
        self._woken = threading.Event()
        self.stopping = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self.wake()

    def run(self) -> None:
        last_error = ""
        while not self.stopping.is_set():
            self._woken.clear()
            try:
                rest_s, last_error = self._step(), ""
            except Exception as error:
                # The work is still in its queue. A full disk must not also flood the log.
                if repr(error) != last_error and not self.stopping.is_set():
                    is_expected = isinstance(error, OSError | sqlite3.OperationalError)
                    log.error("The %s must wait: %r", self.name, error, exc_info=not is_expected)
                rest_s, last_error = PAUSE_AFTER_ERROR_S, repr(error)
            self._woken.wait(rest_s)
