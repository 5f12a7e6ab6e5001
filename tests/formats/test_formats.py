"""One sample of each stored format, kept as it was written. None of them is ever edited."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mriqc_daemon.assessment.baseline import FORMAT
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store.database import MIGRATION_FILES
from tests.support.node import run
from tests.support.volumes import head, scan_of
from tests.support.web import open_site

HERE = Path(__file__).parent


def test_todays_formats_have_their_samples():
    assert (HERE / f"database-{len(MIGRATION_FILES)}.sql").exists()
    assert (HERE / f"baseline-{FORMAT}").exists()


@pytest.mark.parametrize("dump", sorted(HERE.glob("database-*.sql")), ids=lambda dump: dump.stem)
def test_a_database_of_each_format_opens_whole(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "mriqc.db")) as connection:
        connection.executescript(dump.read_text())
    lines = run("results", "--json", "--data-dir", tmp_path).stdout.splitlines()
    records = [json.loads(line) for line in lines]
    assert [record["status"] for record in records] == ["passed", "flagged"]
    assert records[1]["findings"][0]["kind"] == "spike"
    assert records[1]["reports"][0]["state"] == "queued"
    with open_site(tmp_path) as site:
        client = site.client(Role.ADMINISTRATOR)
        assert "Sample note" in client.get(f"/series/{records[1]['id']}").text
    assert len(run("protocols", "list", "--data-dir", tmp_path).stdout.splitlines()) == 2


@pytest.mark.parametrize("folder", sorted(HERE.glob("baseline-*")), ids=lambda folder: folder.name)
def test_a_baseline_of_each_format_judges(folder):
    assessor = Assessor("cpu")
    verdict = assessor.assess(scan_of(head()), assessor.load_baseline(folder)).verdict
    assert verdict.baseline.startswith("sample ")
    assert verdict.detectors.tfc.counted and verdict.detectors.icocc.counted
