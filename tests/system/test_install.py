"""What a newcomer does first."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from mriqc_daemon.dicom.synthesis import mr_series
from tests.support.node import RunningNode, get
from tests.support.volumes import head, save_nifti

ROOT = Path(__file__).parents[2]


def test_the_demo_passes_the_good_head_and_reports_each_spoiled_one():
    ports = ["--dicom-port", "0", "--http-port", "0"]
    command = [sys.executable, "-m", "mriqc_daemon", "demo", "--once", *ports]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    verdicts = [line for line in done.stdout.splitlines() if " DEMO000" in line]
    assert len(verdicts) == 8
    for line in verdicts:
        expected = "flagged" if "sent with" in line else "passed"
        assert line.split()[0] == ("not_checked" if "localizer" in line else expected), line
    assert done.stdout.count("The PACS received") == 4
    assert done.stderr == ""


@pytest.mark.parametrize("how", ["wheel", pytest.param("git", marks=pytest.mark.soak)])
def test_an_installed_copy_serves_and_checks_outside_the_checkout(tmp_path, monkeypatch, how):
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    # It borrows this environment's libraries, but not the link back to the checkout among them.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/mriqc-daemon"
    package = f"git+file://{ROOT}" if how == "git" else build_wheel(tmp_path)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([python, "-m", "pip", "install", "-q", *offline, package], check=True)
    assert not (tmp_path / "env/bin/mriqc").exists()
    assert sum(f.stat().st_size for f in site.rglob("*.safetensors")) < 15e6

    checked = subprocess.run(
        [program, "check", "--json", save_nifti(head(), tmp_path / "head.nii")], capture_output=True
    )
    assert all(json.loads(checked.stdout)["detectors"].values())
    with RunningNode(tmp_path, command=[program]) as node:
        assert node.judge(mr_series(head()))["score"] is not None
        assert get(f"{node.url}/login")[0] == get(f"{node.url}/static/base.css")[0] == 200


def build_wheel(folder):
    """From the source distribution, as a packager would."""
    leave_out = shutil.ignore_patterns(".*", "*.egg-info", "build", "dist")
    source = shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=leave_out)
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source]
    subprocess.run(command, check=True, capture_output=True)
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))
