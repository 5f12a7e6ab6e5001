"""The SQLite file: its migrations, one writer and any number of readers."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlite_utils import Database, Migrations

from mriqc_daemon.records.errors import UserError

MIGRATION_FILES = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
BUSY_TIMEOUT_S = 30
SETTINGS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    f"journal_size_limit = {16 << 20}",  # or the log stays as large as one long read made it
)

Result = TypeVar("Result")
Change = tuple[Callable[[Database], Any], Future[Any]]


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._write_lock = threading.Lock()
        self._waiting: deque[Change] = deque()
        self._idle_readers: deque[Database] = deque()
        try:
            self._writer = self._connect()
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise UserError(f"Cannot open the database {path}: {error}.") from error

    @contextmanager
    def write(self) -> Iterator[Database]:
        """One transaction, on disk once the block ends."""
        with self._write_lock, self._transaction():
            yield self._writer

    def write_jointly(self, change: Callable[[Database], Result]) -> Result:
        """Like `write`, but threads that are waiting together share one transaction and its sync.

        Another thread may call `change`, and it is called again if a neighbour's fails.
        """
        outcome = Future[Result]()
        self._waiting.append((change, outcome))
        with self._write_lock:
            if not outcome.done():
                together = [self._waiting.popleft() for _ in range(len(self._waiting))]
                if len(together) > 1:
                    with suppress(Exception):  # each then tries alone, and meets only its own error
                        self._commit(together)
            if not outcome.done():
                self._commit([(change, outcome)])
        return outcome.result()

    @contextmanager
    def read(self) -> Iterator[Database]:
        """One consistent view, which never waits for the writer."""
        try:
            reader = self._idle_readers.pop()
        except IndexError:
            reader = self._connect()
        try:
            reader.execute("BEGIN")
            yield reader
        finally:
            reader.conn.rollback()
            self._idle_readers.append(reader)

    def scrub(self) -> bool:
        """Empty the write-ahead log, where deleted text lives on. False if a reader is in it."""
        with self._write_lock:
            self._writer.execute("PRAGMA busy_timeout = 2000")
            try:
                busy, *_ = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
        return not busy

    def close(self) -> None:
        with self._write_lock:
            for database in (*self._idle_readers, self._writer):
                database.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._writer.conn:
            # A deferred transaction would fail, not wait, when another process is writing.
            self._writer.execute("BEGIN IMMEDIATE")
            yield

    def _commit(self, changes: list[Change]) -> None:
        with self._transaction():
            results = [change(self._writer) for change, _ in changes]
        for (_, outcome), result in zip(changes, results, strict=True):
            outcome.set_result(result)

    def _connect(self) -> Database:
        connection = sqlite3.connect(
            self._path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        for setting in SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return Database(connection, execute_plugins=False)

    def _migrate(self) -> None:
        migrations = Migrations("mriqc")
        for file in MIGRATION_FILES:
            _register(migrations, file)
        known = {file.stem for file in MIGRATION_FILES}
        if any(applied.name not in known for applied in migrations.applied(self._writer)):
            raise UserError(f"{self._path} was written by a newer mriqc-daemon; upgrade this one.")
        if migrations.pending(self._writer):
            self._writer.enable_wal()
            with self.write() as db:
                migrations.apply(db)


def _register(migrations: Migrations, file: Path) -> None:
    @migrations(name=file.stem)
    def run(db: Database) -> None:
        db.executescript(file.read_text())


def require_intact(db: Database) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("the file is damaged")
