import json

import pytest
from click.testing import CliRunner

from mriqc_daemon.assessment import training
from mriqc_daemon.cli import main
from mriqc_daemon.dicom.synthesis import mr_series
from tests.support.baselines import tiny_recipe
from tests.support.volumes import head, save_nifti


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "Recipe", tiny_recipe)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good").mkdir()
    return lambda command: CliRunner().invoke(main, command.split(), catch_exceptions=False)


def write_dicom(folder, count, patient):
    for seed in range(count):
        for image in mr_series(head(seed, slices=3, side=96), PatientID=patient(seed)):
            image.save_as(folder / f"{image.SOPInstanceUID}.dcm", enforce_file_format=True)


def profile(tmp_path):
    return json.loads((tmp_path / "t2/manifest.json").read_text())["profile"]


def test_a_trained_baseline_counts_in_check(run, tmp_path):
    for seed in range(20):
        save_nifti(head(seed, slices=3, side=96), tmp_path / f"good/{seed}.nii")
    (tmp_path / "good/broken.nii").write_text("not an image")
    result = run("train good --out t2 --seed 7")
    assert (result.exit_code, profile(tmp_path)["seed"], profile(tmp_path)["series"]) == (0, 7, 20)
    assert "Left out good/broken.nii: " in result.stderr
    assert "Training: 100%" in result.stderr

    record = json.loads(run("check good/0.nii --baseline t2 --json").stdout)
    assert record["baseline"] in result.stdout
    assert all(detector["counted"] for detector in record["detectors"].values())


@pytest.mark.parametrize(("ids", "patients"), [(10, 10), (1, 20)])
def test_dicom_is_split_by_patient_unless_all_share_an_id(run, tmp_path, ids, patients):
    write_dicom(tmp_path / "good", 20, lambda seed: f"MRN471{seed % ids}")
    result = run("train good --out t2")
    assert profile(tmp_path)["patients"] == patients
    assert ("taken to be another person's" in result.stderr) == (ids == 1)
    assert "MRN" not in result.output + (tmp_path / "t2/manifest.json").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train good --out t2", "at least 20 usable series; found 1."),
        ("train good nowhere --out t2", "nowhere: No such file"),
        ("train good --out good", "other than a baseline"),
    ],
)
def test_a_refusal_is_one_line(run, tmp_path, command, cause):
    save_nifti(head(slices=3), tmp_path / "good/only.nii")
    result = run(command)
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert cause in result.stderr
    assert not (tmp_path / "t2").exists()
