"""Whether there is room to take images."""

import errno
import logging
import math
import time

from mriqc_daemon.store.files import Files

log = logging.getLogger(__name__)

FAILURE_MEMORY_S = 10


class Disk:
    """The reserve lets scoring and reporting go on while images are refused."""

    def __init__(self, files: Files, min_free_mb: int) -> None:
        self._files = files
        self._reserve_bytes = min_free_mb << 20
        self._failed_at = -math.inf
        self._refusing = False

    @property
    def is_healthy(self) -> bool:
        """A quota or a read-only disk shows only in failed writes."""
        return self._has_room(0) and time.monotonic() - self._failed_at > FAILURE_MEMORY_S

    def require(self, size_bytes: int) -> None:
        if not self._has_room(size_bytes):
            raise OSError(errno.ENOSPC, "The node's disk is nearly full")

    def note_failure(self, error: Exception) -> None:
        self._failed_at = time.monotonic()
        if not self._refusing:
            log.error("Refusing images with A700: %s", error)
        self._refusing = True

    def note_success(self) -> None:
        if self._refusing:
            log.info("Images are being stored again")
        self._failed_at, self._refusing = -math.inf, False

    def _has_room(self, size_bytes: int) -> bool:
        return self._files.free_bytes() - size_bytes > self._reserve_bytes
