"""A copy of the data directory in one tar file, taken while the node runs."""

import os
import sqlite3
import tarfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlite_utils import Database

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store.database import require_intact
from mriqc_daemon.store.directory import DATABASE_NAME, Store
from mriqc_daemon.store.files import sync_folder
from mriqc_daemon.store.retention import DONE_WITH


def write_backup(store: Store, archive: Path) -> None:
    """The database is copied first, and every file that it names was on disk before its row."""
    if archive.exists():
        raise UserError(f"{archive} exists already.")
    if store.root.resolve() in archive.resolve().parents:
        raise UserError("A backup belongs outside the data directory.")
    try:
        with TemporaryDirectory(prefix=".backup-", dir=archive.parent) as scratch:
            snapshot, partial = Path(scratch, DATABASE_NAME), Path(scratch, "backup.tar")
            unfinished = _snapshot(store, snapshot)
            partial.touch(mode=0o600)
            with partial.open("wb") as file:
                with tarfile.open(fileobj=file, mode="w") as tar:
                    for path in _files(store, unfinished):
                        with suppress(FileNotFoundError), path.open("rb") as content:  # purged
                            name = str(path.relative_to(store.root))
                            tar.addfile(tar.gettarinfo(arcname=name, fileobj=content), content)
                    tar.add(snapshot, DATABASE_NAME)  # last, so that a cut archive has none
                file.flush()
                os.fsync(file)
            partial.replace(archive)
        sync_folder(archive.parent)
    except (OSError, sqlite3.OperationalError) as error:
        raise UserError(f"Cannot write {archive}: {error}.") from error


def restore_backup(archive: Path, root: Path) -> None:
    """Into a new or empty folder, so that nothing is overwritten."""
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(entry.name != "lost+found" for entry in root.iterdir()):
            raise UserError(f"{root} is not empty: move it aside, or restore to another folder.")
        root.chmod(0o700)
        with TemporaryDirectory(dir=root) as scratch, tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
            if not Path(scratch, DATABASE_NAME).is_file():
                raise UserError(f"{archive} is cut short, or no backup of a node.")
            # Opening it refuses a newer format and migrates an older one.
            with closing(Store(Path(scratch))) as store, store.read() as db:
                require_intact(db)
            # The database last: without it, an interrupted restore cannot pass for a whole one.
            for entry in sorted(Path(scratch).iterdir(), key=lambda e: e.name == DATABASE_NAME):
                entry.replace(root / entry.name)
        os.sync()
    except (tarfile.TarError, EOFError, sqlite3.DatabaseError) as error:
        raise UserError(f"{archive} is damaged, or no backup of a node.") from error
    except OSError as error:
        raise UserError(f"Cannot restore {archive} to {root}: {error.strerror}.") from error


def _snapshot(store: Store, path: Path) -> list[str]:
    """Returns the UIDs of the series whose images it still counts on. The PACS has the rest."""
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as copy:
        with store.read() as db:
            db.conn.backup(copy)
        require_intact(Database(copy, execute_plugins=False))
        with copy:
            left_out = copy.execute(f"UPDATE series SET purged = 1 WHERE {DONE_WITH} RETURNING id")
            copy.executemany("DELETE FROM instances WHERE series_id = ?", left_out.fetchall())
        return [uid for (uid,) in copy.execute("SELECT uid FROM series WHERE NOT purged")]


def _files(store: Store, unfinished: list[str]) -> Iterator[Path]:
    folders = [f for f in store.root.iterdir() if f.is_dir() and f != store.files.images]
    for folder in (*folders, *map(store.files.image_folder, unfinished)):
        for parent, _, names in os.walk(folder, onerror=_raise_unless_purged):
            yield from (Path(parent, name) for name in names if not name.endswith(".part"))


def _raise_unless_purged(error: OSError) -> None:
    """A folder that cannot be read would otherwise be left out without a word."""
    if not isinstance(error, FileNotFoundError):
        raise error
