"""Child processes that never outlive the node."""

import ctypes
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from mriqc_daemon.logs import silence_libraries

PR_SET_PDEATHSIG = 1

# Forking would copy the node's threads' locks, and CUDA does not survive it.
SPAWN = multiprocessing.get_context("spawn")


def become_child() -> None:
    """Call this first in a child. The thread that started it must live as long as it should."""
    # Ctrl-C and systemd signal every process, but stopping in order is the node's job.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    silence_libraries()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):  # when memory runs out, lose this process and not the listener
            Path("/proc/self/oom_score_adj").write_text("1000")
    parent = multiprocessing.parent_process()
    if parent and parent.pid != os.getppid():
        sys.exit()
