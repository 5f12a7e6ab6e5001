"""The data directory as a whole."""

import fcntl
import os
import stat
from pathlib import Path

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store.database import Connections
from mriqc_daemon.store.files import Files

DATABASE_NAME = "mriqc.db"
SWEPT_FOLDERS = ("images", "reports", "references", "baselines")


class Store(Connections):
    """The database and the files beside it. The other modules here act on its transactions."""

    def __init__(self, root: Path) -> None:
        """Open a data directory that exists, whether or not its node is running."""
        if not (root / DATABASE_NAME).is_file():
            raise UserError(f"{root} is no data directory of a node: it has no {DATABASE_NAME}.")
        super().__init__(root / DATABASE_NAME)
        self.root = root
        self.files = Files(root)


class NodeStore(Store):
    """The store of a running node: made if need be, private, and held against a second node."""

    def __init__(self, root: Path) -> None:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = os.open(root, os.O_RDONLY)
        except OSError as error:
            raise UserError(f"Cannot use the data directory {root}: {error.strerror}.") from error
        try:
            self._take(root)
        except BaseException:
            os.close(self._lock)
            raise

    def _take(self, root: Path) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(f"Another node is already using the data directory {root}.") from error
        if not (root / DATABASE_NAME).exists():
            _require_unclaimed(root)
            (root / DATABASE_NAME).touch(mode=0o600)
        root.chmod(0o700)
        super().__init__(root)
        self.files.prepare()

    def close(self) -> None:
        super().close()
        os.close(self._lock)


def _require_unclaimed(root: Path) -> None:
    """The node locks others out of its directory, and deletes what its database does not name."""
    if root.stat().st_mode & stat.S_ISVTX and any(root.iterdir()):
        raise UserError(f"{root} is a shared folder: give the node a folder of its own.")
    for name in SWEPT_FOLDERS:
        if any((root / name).glob("*")):
            raise UserError(
                f"{root} has files in {name}/ but no {DATABASE_NAME}: give the node a folder of its"
                " own, or restore a backup."
            )
