import csv
import json

import pytest
from click.testing import CliRunner
from PIL import Image

from mriqc_daemon.assessment.evaluation import figures
from mriqc_daemon.cli import main
from tests.support.volumes import head, save_nifti


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "RESAMPLES", 20)
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        save_nifti(head(seed, slices=3), tmp_path / f"good{seed}.nii")
        save_nifti(head(seed, slices=3, noise=0.6), tmp_path / f"bad{seed}.nii")
    save_nifti(head(side=16), tmp_path / "tiny.nii")

    def run(rows, *options):
        (tmp_path / "index.csv").write_text("\n".join(["file,label,site", *rows]))
        return CliRunner().invoke(main, ["evaluate", "index.csv", *options], catch_exceptions=False)

    return run


ROWS = [f"{label}{seed}.nii,{label},$\\site{seed}$" for label in ("good", "bad") for seed in (0, 1)]


def test_figures_and_plots(evaluate, tmp_path):
    result = evaluate(ROWS)
    assert result.exit_code == 0
    assert "Scored 2 good and 2 bad scans." in result.stdout
    assert "AUC within a site           1.000 (1.000 to 1.000)" in result.stdout
    for name in ("roc.png", "scores.png"):
        with Image.open(tmp_path / "evaluation" / name) as plot:
            assert len(plot.getcolors(1 << 20)) > 10


def test_unscored_scans_are_reported_and_never_count_as_good(evaluate, tmp_path):
    result = evaluate([*ROWS, "tiny.nii,good,", "=missing.nii,good,"], "--json", "--out", "here")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["good"], report["bad"]) == (2, 2, 2)
    assert list(report["unscored"]) == ["tiny.nii", "=missing.nii"]
    assert "Not scored: tiny.nii: The images are too small" in result.stderr
    with (tmp_path / "here/scores.csv").open(encoding="utf-8-sig") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["file"], last["status"], last["score"]) == ("'=missing.nii", "failed", "")


def test_nothing_scored_is_an_error(evaluate):
    result = evaluate(["tiny.nii,good,", ".,bad,"])
    assert result.exit_code == 2
    assert "holds 5 series" in result.stderr
    assert "None of the scans" in result.stderr


def test_a_folder_that_is_no_baseline(evaluate):
    assert "is not a baseline" in evaluate(ROWS, "--baseline", ".").stderr
