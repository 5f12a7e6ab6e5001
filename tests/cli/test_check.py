import json
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from pydicom import dcmwrite, uid
from pydicom.data import get_palette_files
from pydicom.fileset import FileSet

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.pipeline import inputs
from mriqc_daemon.pipeline.inputs import find_inputs
from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store.directory import NodeStore
from tests.support.bench import small_series
from tests.support.node import run
from tests.support.peers import save
from tests.support.volumes import head, save_nifti

PROMISED_KEYS = {
    *("series_instance_uid", "source", "status", "reason", "final", "instances", "stacks"),
    *("score", "findings", "detectors", "baseline"),
}


def check(*paths):
    done = run("check", "--json", *paths)
    return done.exit_code, [json.loads(line) for line in done.stdout.splitlines()]


def test_the_exit_status_tells_passed_flagged_and_unusable_apart(real_data, tmp_path):
    good = real_data / "clinical-flair/TCGA-DU-5849.nii.gz"
    noisy = spoil(read_nifti(good).volumes[0].load(), FindingKind.NOISE)
    bad = save_nifti(noisy, tmp_path / "bad.nii")
    assert check(good)[0] == 0
    assert check(good, bad)[0] == 1
    status, records = check(tmp_path / "absent", bad)
    assert (status, [record["status"] for record in records]) == (2, ["failed", "flagged"])
    assert all(record.keys() >= PROMISED_KEYS for record in records)
    assert (records[1]["source"], records[1]["series_instance_uid"]) == (str(bad), None)


def test_dicom_and_nifti_of_one_volume_score_alike(tmp_path):
    volume = head()
    _, (nifti, dicom) = check(
        save_nifti(volume, tmp_path / "head.nii.gz"), save(mr_series(volume), tmp_path / "dicom")
    )
    for name in ("tfc", "icocc", "artefact"):
        expected = pytest.approx(nifti["detectors"][name]["score"], rel=0.01, abs=0.05)
        assert dicom["detectors"][name]["score"] == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "No such file"),
        ("notes.txt", "not a DICOM or NIfTI"),
        ("empty", "holds no DICOM"),
    ],
)
def test_an_unusable_path_gets_one_line(tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("Dear colleague")
    (tmp_path / "empty").mkdir()
    done = run("check", tmp_path / name)
    (line,) = done.output.splitlines()
    assert done.exit_code == 2 and name in line and cause in line


def test_folders_are_taken_as_people_have_them(tmp_path):
    on_disc, loose, bare = small_series(), small_series(), small_series()
    disc = FileSet()
    for instance in on_disc:
        disc.add(instance)
    disc.write(tmp_path / "disc")
    save(loose[:2], tmp_path / "a/deep")
    save(loose[1:], tmp_path / "a/copy")
    for number, instance in enumerate(bare):
        del instance.file_meta
        instance.preamble = None
        dcmwrite(tmp_path / f"bare.{number}", instance, implicit_vr=True)
    for stray in ("Thumbs.db", "README.TXT", "._scan.nii", "a/empty"):
        (tmp_path / stray).write_text("" if "empty" in stray else "stray " * 50)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = {each.series_instance_uid: each for each in find_inputs([tmp_path, tmp_path / "a"])}
    assert found.keys() == {series[0].SeriesInstanceUID for series in (on_disc, loose, bare)}
    assert [each.read().stacks[0].slices for each in found.values()] == [3, 3, 3]
    assert found[loose[0].SeriesInstanceUID].source == str(tmp_path / "a")
    assert [each.instances for each in find_inputs([tmp_path / "disc/DICOMDIR"])] == [3]


def test_a_dicom_file_of_no_series_is_a_stray_unless_it_is_mr(tmp_path):
    (image,) = small_series(1)
    disc = FileSet()
    disc.add(image)
    disc.write(tmp_path)
    index = tmp_path / "DICOMDIR"
    index.write_bytes(index.read_bytes()[:-50])
    shutil.copy(get_palette_files("fall.dcm")[0], tmp_path)
    assert [each.instances for each in find_inputs([tmp_path])] == [1]
    del image.SeriesInstanceUID
    image.save_as(tmp_path / "damaged", enforce_file_format=True)
    assert [each.instances for each in find_inputs([tmp_path])] == [0, 1]


@pytest.mark.parametrize("cut", ["first", "second"])
def test_a_copy_that_was_cut_short_gives_way_to_the_whole_one(tmp_path, cut):
    instances = small_series()
    for folder in ("first", "second"):
        save(instances, tmp_path / folder)
    damaged = tmp_path / cut / "IM0001"
    damaged.write_bytes(damaged.read_bytes()[:-10])
    (found,) = find_inputs([tmp_path])
    assert found.read().gaps == ()


def test_a_link_to_an_image_that_is_not_there_is_named(tmp_path):
    for name in ("T1w.nii.gz", "notes.txt"):
        (tmp_path / name).symlink_to("not fetched")
    assert [each.source for each in find_inputs([tmp_path])] == [str(tmp_path / "T1w.nii.gz")]


def test_whatever_one_input_raises_the_rest_are_scored(tmp_path, monkeypatch):
    def exhaust(_):
        raise MemoryError

    monkeypatch.setattr(inputs, "read_nifti", exhaust)
    (tmp_path / "huge.nii").touch()
    status, records = check("n" * 300, tmp_path / "huge.nii", save(small_series(), tmp_path / "mr"))
    assert (status, [each["status"] for each in records]) == (2, [*["failed"] * 2, "not_checked"])
    assert "too long" in records[0]["reason"] and "MemoryError" in records[1]["reason"]


def test_what_is_no_mr_image_is_not_checked(tmp_path):
    status, (record,) = check(save(small_series(SOPClassUID=uid.CTImageStorage), tmp_path))
    assert (status, record["status"], record["stacks"]) == (0, "not_checked", [])
    assert "CT Image" in record["reason"]


@pytest.mark.parametrize("arguments", [["--help"], ["results", "--data-dir", "."]])
def test_help_and_results_load_nothing_heavy(tmp_path, arguments):
    with closing(NodeStore(tmp_path)):
        command = [sys.executable, "-X", "importtime", "-m", "mriqc_daemon", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "pydicom", "pydantic", "scipy", "flask"}
