import json
import subprocess
import sys

import pytest
from PIL import Image

from mriqc_daemon.store import audit
from tests.support.learning import clinic as clinic
from tests.support.node import run


@pytest.fixture
def command(clinic):
    return lambda *words: run(*words, "--data-dir", clinic.store.root)


def listed(command, *words):
    return [json.loads(line) for line in command(*words, "--json").stdout.splitlines()]


def test_curating_protocols(clinic, command):
    assert "No series" in command("protocols", "list").stderr
    clinic.scan(flagged=True)
    clinic.scan(protocol_name="child\x1b]0;x")
    part = command("protocols", "parts", 1).stdout.splitlines()[2].split()[0]
    assert command("protocols", "split", 1, part).stdout == "Split a protocol: 2 from 1.\n"
    command("protocols", "name", 1, "Routine")
    command("protocols", "ignore", 2)
    first, second = listed(command, "protocols", "list")
    assert (first["title"], first["flagged"]) == ("Routine", {"hits": 1, "of": 1})
    assert (first["summary"], second["stage"]) == ("Collected 1 of 40 patients.", "ignored")
    assert "\x1b" not in command("protocols", "list").stdout
    command("protocols", "merge", 2, "--into", 1)
    assert len(listed(command, "protocols", "list")) == 1
    assert len(clinic.read(audit.newest, 10)) == 4


def test_a_baselines_life(clinic, command, tmp_path):
    clinic.go_live()
    report = command("baselines", "report", 1, "--sheet", tmp_path / "sheet.png").stdout
    assert "0 of 7 (0%), 95% interval 0% to 35%" in report
    assert Image.open(tmp_path / "sheet.png").size == (1280, 3 * 148)
    command("baselines", "relearn", 1, "--from", "2020-01-31")
    clinic.train()
    assert "waiting for approval" in command("baselines", "alerts").stdout
    assert "Version 1, live" in command("baselines", "compare", 1, 1, 2).stdout
    command("baselines", "approve", 1)
    assert [each["state"] for each in listed(command, "baselines", "list")] == ["retired", "live"]
    assert "to version 1" in command("baselines", "roll-back", 1).stdout
    clinic.scan(software_version="2.0")
    (alert,) = listed(command, "baselines", "alerts")
    assert "protocols 1, from" in command("baselines", "alerts", "--relearn", alert["id"]).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("protocols name 9 x", "no protocol 9"),
        ("protocols split 1 x", "no part 'x'"),
        ("baselines approve 1", "no baseline yet"),
        ("baselines report 1 4", "no version 4"),
        ("baselines alerts --dismiss 3", "no open alert 3"),
        ("baselines relearn 1 --from 0001-01-01", "between 1980 and today"),
    ],
)
def test_refusals_name_the_cause(clinic, command, words, cause):
    clinic.scan()
    result = command(*words.split())
    assert result.exit_code == 2
    assert cause in result.stderr


def test_the_nodes_side_of_learning_loads_no_torch():
    modules = "mriqc_daemon.pipeline.learning.learner, mriqc_daemon.web.learning"
    check = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
