from dataclasses import replace

import numpy as np
import pytest

from mriqc_daemon.imaging import preview as module
from mriqc_daemon.imaging.preview import FAULT_COLOUR, keep_preview, read_preview, write_preview
from mriqc_daemon.imaging.scan import ScanVolume
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind
from tests.support.exams import MOTION, NOT_CHECKED, PASSED, scored
from tests.support.volumes import axial, head, scan_of

HEAD = head(side=48)


def written(folder, *arguments):
    write_preview(folder, *arguments)
    return read_preview(folder)


@pytest.mark.parametrize("offset", [0, -3])
def test_values_survive_with_the_finest_steps_in_the_dark(tmp_path, offset):
    shown = written(tmp_path, replace(HEAD, voxels=HEAD.voxels + offset))
    signal = (shown.slices / 255) ** 2 / shown.layout.white
    error = np.abs(signal * np.percentile(HEAD.voxels, 99.7) - HEAD.voxels)
    assert error.max() < 0.02 and error[HEAD.voxels < 0.1].max() < 0.003


def test_any_storage_is_shown_the_same_way_up_with_its_overlay(tmp_path):
    faults = np.zeros((8, 4, 6), np.float32)
    faults[1, 0, 1] = 1
    oblong = axial(HEAD.voxels[:, :, :40].round(1), (5, 1, 2))
    plain = written(tmp_path, oblong, faults)

    def stored(stack):
        return stack.swapaxes(1, 2)[::-1, ::-1]

    affine = oblong.affine[:, [0, 2, 1, 3]] * [-1, -1, 1, 1]
    turned = written(tmp_path, Volume(stored(oblong.voxels), affine), stored(faults))
    assert np.array_equal(turned.slices[::-1], plain.slices)
    assert np.array_equal(turned.faults[::-1], plain.faults)
    assert turned.layout.letters == plain.layout.letters == ("A", "L", "P", "R")
    assert (plain.layout.step_mm, turned.layout.step_mm) == (5, -5)
    assert turned.picture(0, 80).size == (80, 48)
    outline = np.argwhere((np.array(plain.picture(1, 80, outlined=True)) == FAULT_COLOUR).all(2))
    assert outline.mean(axis=0) == pytest.approx((6, 20), abs=2)


def test_sagittal_and_oblique_letters(tmp_path):
    affine = np.array([[5, 0, 0, 0], [0, 0.5, 0.87, 0], [0, -0.87, 0.5, 0], [0, 0, 0, 1]])
    assert written(tmp_path, Volume(HEAD.voxels, affine)).layout.letters == ("HA", "PH", "FP", "AF")


def test_its_size_is_bounded_and_no_slice_is_dropped(tmp_path, monkeypatch):
    assert written(tmp_path, axial(np.zeros((2, 1025, 700)))).slices.shape == (2, 513, 350)
    monkeypatch.setattr(module, "MAX_VOXELS", 5000)
    assert written(tmp_path, HEAD).slices.shape == (8, 24, 24)


def test_the_overlay_marks_only_what_a_finding_names(tmp_path):
    faults = np.full((8, 4, 4), 0.3, np.float32)
    keep_preview(tmp_path, scan_of(HEAD), MOTION, HEAD, faults)
    shown = read_preview(tmp_path)
    assert shown.faults.max(axis=(1, 2)).tolist() == [0, 0, 255, 255, 255, 0, 0, 0]
    assert shown.opening_slice(MOTION) == 4 and shown.layout.numbers == tuple(range(1, 9))
    for verdict in (PASSED, scored(FindingKind.UNUSUAL)):
        keep_preview(tmp_path, scan_of(HEAD), verdict, HEAD, faults)
        assert read_preview(tmp_path).faults is None


def test_a_series_that_passed_opens_on_its_worst_slice_too(tmp_path):
    assert written(tmp_path, HEAD).opening_slice(scored(at=(6,))) == 6


def test_an_unchecked_series_gets_one_if_it_is_cheap_and_readable(tmp_path, monkeypatch):
    def unreadable():
        raise UserError("Cut short.")

    scan = scan_of(HEAD)
    keep_preview(tmp_path, scan, NOT_CHECKED, None, None)
    assert read_preview(tmp_path).opening_slice(NOT_CHECKED) == 4
    broken = replace(scan, volumes=(ScanVolume(0, 0, unreadable),))
    keep_preview(tmp_path, broken, NOT_CHECKED, None, None)
    assert read_preview(tmp_path) is None
    keep_preview(tmp_path / "erased", scan, PASSED, HEAD, None)
    monkeypatch.setattr(module, "MAX_DECODED_VOXELS", 100)
    keep_preview(tmp_path, scan, NOT_CHECKED, None, None)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("length", [0, 20, 2000])
def test_one_cut_short_by_a_power_cut_counts_as_none(tmp_path, length):
    write_preview(tmp_path, HEAD)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:length])
    assert read_preview(tmp_path) is None
