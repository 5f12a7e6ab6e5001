import json
import os

import numpy as np
import pytest

from mriqc_daemon.assessment.baseline import read_baseline, save_baseline
from mriqc_daemon.records.errors import UserError


@pytest.fixture
def folder(baseline, tmp_path):
    save_baseline(baseline, tmp_path / "new" / "baseline")
    return tmp_path / "new" / "baseline"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_it_comes_back_the_same(baseline, references, folder):
    loaded, image = read_baseline(folder, "cpu"), references[0].thumbnails.astype(np.float32)
    assert (loaded.label, loaded.profile) == (baseline.label, baseline.profile)
    assert loaded.tfc.score(image) == baseline.tfc.score(image)
    assert loaded.icocc.score(image) == pytest.approx(baseline.icocc.score(image))


def test_the_folder_holds_only_weights_and_a_manifest(folder):
    names = sorted(path.name for path in folder.parent.rglob("*"))
    assert names == ["baseline", "icocc.safetensors", "manifest.json", "tfc.safetensors"]


def test_windows_line_endings_do_no_harm(baseline, folder):
    manifest = folder / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert read_baseline(folder, "cpu").version == baseline.version


def test_a_newer_format_is_refused(folder):
    edit_manifest(folder, lambda manifest: manifest.update(format=2, profile=None))
    with pytest.raises(UserError, match="newer format"):
        read_baseline(folder, "cpu")


def test_an_edited_threshold_is_noticed(folder):
    edit_manifest(folder, lambda manifest: manifest["profile"]["tfc"].update(spread=9.0))
    with pytest.raises(UserError, match="damaged"):
        read_baseline(folder, "cpu")


@pytest.mark.parametrize("name", ["manifest.json", "tfc.safetensors", "icocc.safetensors"])
def test_a_damaged_or_missing_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-4] + b"\xff" * 4)
    with pytest.raises(UserError, match="damaged"):
        read_baseline(folder, "cpu")
    (folder / name).unlink()
    with pytest.raises(UserError, match=name):
        read_baseline(folder, "cpu")


def test_only_a_baseline_is_ever_replaced(baseline, folder):
    save_baseline(baseline, folder)
    (folder / "thesis.docx").write_text("years of work")
    for destination in (folder, folder / "thesis.docx"):
        with pytest.raises(UserError, match="other than a baseline"):
            save_baseline(baseline, destination)
    assert (folder / "thesis.docx").read_text() == "years of work"


def test_a_failed_write_leaves_the_old_baseline(baseline, folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        save_baseline(baseline, folder)
    assert read_baseline(folder, "cpu").version == baseline.version
    assert list(folder.parent.iterdir()) == [folder]
