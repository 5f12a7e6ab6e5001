import os
import shutil
import sqlite3
import tarfile
import time
from contextlib import closing

import pytest

from mriqc_daemon.assessment.baseline import read_baseline
from mriqc_daemon.assessment.verdict import SHIPPED_BASELINE
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.store import accounts, answers, baselines, scoring
from mriqc_daemon.store.directory import NodeStore
from tests.support.bench import FLAGGED, small_series, workerless
from tests.support.learning import open_clinic
from tests.support.node import run
from tests.support.peers import Pacs


def back_up(store, archive):
    assert run("backup", archive, "--data-dir", store.root).exit_code == 0
    return archive


def restore(archive, folder):
    return run("restore", archive, "--data-dir", folder)


def test_results_answers_accounts_and_owed_reports_come_back(tmp_path):
    with workerless(tmp_path, Pacs("DOWN").toml()) as bench:
        judged, unscored = bench.receive(FLAGGED), small_series()
        bench.send(unscored)
        series_id = bench.series(judged).id
        with bench.store.write() as db:
            account = accounts.add(db, "anna", Role.PHYSICIST)
            accounts.set_password_hash(db, account.id, "a hash")
            answers.record(db, Answer(series_id, Choice.REPEATED, "anna", time.time()))
        bench.wait_for_reporter()
        archive = back_up(bench.store, tmp_path / "backup.tar")
        before = run("results", "--json", "--data-dir", bench.store.root).stdout
    assert archive.stat().st_mode & 0o077 == 0
    assert restore(archive, tmp_path / "new").exit_code == 0
    assert (tmp_path / "new/mriqc.db").stat().st_mode & 0o077 == 0
    assert run("results", "--json", "--data-dir", tmp_path / "new").stdout == before
    with closing(NodeStore(tmp_path / "new")) as store, store.read() as db:
        assert accounts.by_name(db, "anna") == account
        assert accounts.password_hash(db, "anna") == "a hash"
        assert answers.current(db, [series_id])[series_id].choice is Choice.REPEATED
        assert store.files.report(judged[0].SeriesInstanceUID, 1).exists()
        assert len(list(store.files.images.rglob("*.dcm"))) == len(unscored)
        assert len(scoring.queue(db, 9)) == 1


def test_baselines_and_their_references_come_back(tmp_path):
    with open_clinic(tmp_path / "data") as clinic:
        clinic.go_live()
        (live,) = clinic.read(baselines.live_on, 1)
        folders = Folders(clinic.store.root)
        shutil.copytree(SHIPPED_BASELINE, folders.baseline(live.id), dirs_exist_ok=True)
        archive = back_up(clinic.store, tmp_path / "backup.tar")
    restore(archive, tmp_path / "new")
    restored = Folders(tmp_path / "new")
    with closing(NodeStore(restored.root)) as store, store.read() as db:
        assert baselines.live_on(db, 1) == [live]
    assert read_baseline(restored.baseline(live.id), "cpu").profile.name == "shipped-brain"
    names = [{path.name for path in each.references.iterdir()} for each in (folders, restored)]
    assert names[0] and names[0] == names[1]


@pytest.fixture
def archive(tmp_path):
    with workerless(tmp_path) as bench:
        bench.receive(FLAGGED)
        return back_up(bench.store, tmp_path / "backup.tar")


def test_nothing_is_overwritten(archive, tmp_path):
    assert "exists already" in run("backup", archive, "--data-dir", tmp_path / "data").stderr
    assert "is not empty" in restore(archive, tmp_path / "data").stderr


@pytest.mark.parametrize("kept", [0, 512, 0.01, 0.5])
def test_a_cut_archive_restores_nothing(archive, tmp_path, kept):
    content = archive.read_bytes()
    archive.write_bytes(content[: kept if isinstance(kept, int) else int(kept * len(content))])
    assert "no backup of a node" in restore(archive, tmp_path / "new").stderr
    assert list((tmp_path / "new").iterdir()) == []


def test_a_damaged_database_is_neither_backed_up_nor_restored(archive, tmp_path):
    database = tmp_path / "data/mriqc.db"
    with closing(sqlite3.connect(database)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'judgements'"
        (page,) = connection.execute(query).fetchone()
    with database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert run("backup", tmp_path / "next.tar", "--data-dir", database.parent).exit_code == 2
    assert not (tmp_path / "next.tar").exists()
    with tarfile.open(archive, "w") as tar:
        tar.add(database, "mriqc.db")
    assert "is damaged" in restore(archive, tmp_path / "new").stderr
    assert list((tmp_path / "new").iterdir()) == []


def test_a_folder_that_cannot_be_read_fails_the_backup(archive, tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("reports"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    done = run("backup", tmp_path / "next.tar", "--data-dir", tmp_path / "data")
    assert "Permission denied" in done.stderr and "reports" in done.stderr


def test_a_backup_of_a_newer_format_restores_nothing(archive, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data/mriqc.db")) as connection, connection:
        connection.execute("UPDATE _sqlite_migrations SET name = '9999_future' WHERE rowid = 1")
    with tarfile.open(archive, "w") as tar:
        tar.add(tmp_path / "data/mriqc.db", "mriqc.db")
    assert "newer mriqc-daemon" in restore(archive, tmp_path / "new").stderr
    assert list((tmp_path / "new").iterdir()) == []
