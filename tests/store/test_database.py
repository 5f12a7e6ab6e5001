import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store.directory import NodeStore, Store
from tests.support.waiting import wait_for

ADD_SCANNER = "INSERT INTO scanners VALUES (NULL, '', '', '', '', 0)"


@pytest.fixture
def store(tmp_path):
    with closing(NodeStore(tmp_path)) as store:
        yield store


def test_the_database_is_private_and_in_wal_mode(store):
    with store.read() as db:
        assert db.journal_mode == "wal"
    assert {path.stat().st_mode & 0o077 for path in (store.root, *store.root.iterdir())} == {0}


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as db:
        db.execute(ADD_SCANNER)
        raise ZeroDivisionError
    with store.read() as db:
        assert db["scanners"].count == 0


def test_writers_on_separate_connections_wait_their_turn(store):
    with store.write() as db:
        db.execute(ADD_SCANNER)

    def add_ten(_):
        with closing(Store(store.root)) as own:
            for _ in range(10):
                with own.write() as db:
                    (count,) = db.execute("SELECT last_image_at FROM scanners").fetchone()
                    db.execute("UPDATE scanners SET last_image_at = ?", [count + 1])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_ten, range(8)))
    with store.read() as db:
        assert db.execute("SELECT last_image_at FROM scanners").fetchone() == (80,)


def write_at_once(store, changes):
    """The futures of joint writes that all had to wait for the same transaction."""
    with ThreadPoolExecutor(len(changes)) as pool, store.write():
        futures = [pool.submit(store.write_jointly, change) for change in changes]
        wait_for(lambda: len(store._waiting) == len(changes))
    return futures


def add_scanner(db):
    return db.execute(ADD_SCANNER).lastrowid


def test_joint_writers_share_a_commit_and_each_gets_its_own_result(store):
    statements = []
    with store.write() as db:
        db.conn.set_trace_callback(statements.append)
    futures = write_at_once(store, [add_scanner] * 4)
    assert sorted(future.result() for future in futures) == [1, 2, 3, 4]
    assert statements[statements.index(ADD_SCANNER) :] == [*[ADD_SCANNER] * 4, "COMMIT"]


def test_a_joint_writer_that_fails_spoils_no_other(store):
    *others, failing = write_at_once(store, [*[add_scanner] * 3, lambda db: add_scanner(db) / 0])
    assert isinstance(failing.exception(), ZeroDivisionError)
    assert sorted(future.result() for future in others) == [1, 2, 3]
    with store.read() as db:
        assert db["scanners"].count == 3


def test_the_log_shrinks_again_after_a_long_read(store):
    with store.read() as reader:
        reader.execute("SELECT * FROM scanners")
        with store.write() as db:
            db.execute("INSERT INTO scanners VALUES (NULL, ?, '', '', '', 0)", ["x" * (20 << 20)])
    for _ in range(3):
        with store.write() as db:
            db.execute(ADD_SCANNER)
    assert (store.root / "mriqc.db-wal").stat().st_size < 20 << 20


def test_a_newer_database_is_refused_untouched(tmp_path):
    NodeStore(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "mriqc.db")) as connection, connection:
        connection.execute(
            "INSERT INTO _sqlite_migrations (migration_set, name, applied_at)"
            " VALUES ('mriqc', '9999_future', '')"
        )
    before = (tmp_path / "mriqc.db").read_bytes()
    with pytest.raises(UserError, match="newer mriqc-daemon"):
        NodeStore(tmp_path)
    assert (tmp_path / "mriqc.db").read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "mriqc.db").write_text("not a database" * 100)
    with pytest.raises(UserError, match="Cannot open the database"):
        Store(tmp_path)


def test_a_folder_with_somebody_elses_images_is_left_alone(tmp_path):
    (tmp_path / "images/holiday").mkdir(parents=True)
    with pytest.raises(UserError, match="a folder of its own"):
        NodeStore(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["images"]
