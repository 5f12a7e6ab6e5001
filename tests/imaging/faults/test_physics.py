"""Each fault against what the Fourier transform or the statistics say it must be."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from mriqc_daemon.imaging.faults.base import Reception
from mriqc_daemon.imaging.faults.ghosting import Ghosting
from mriqc_daemon.imaging.faults.motion import Motion, Pose
from mriqc_daemon.imaging.faults.noise import Noise
from mriqc_daemon.imaging.faults.signal_loss import FORMS, SignalLoss
from mriqc_daemon.imaging.faults.spike import Spike
from mriqc_daemon.imaging.faults.wrap_around import WrapAround
from mriqc_daemon.imaging.faults.zipper import Zipper

MM = (5.0, 1.0, 1.0)
STILL = Pose((0, 0, 0), 0, 0, 0)


def block(top=20, bottom=40, left=24, right=34):
    stack = np.zeros((1, 64, 64), np.float32)
    stack[:, top:bottom, left:right] = 1
    return stack


def test_a_pose_shifts_in_millimetres():
    moved = replace(STILL, shift_mm=(0, 4, -3)).move(block(), (5, 2, 1))
    np.testing.assert_allclose(np.abs(moved), np.roll(block(), (2, -3), (1, 2)), atol=1e-4)


def test_a_pose_turns_as_interpolation_does():
    smooth = ndimage.gaussian_filter(block(8, 56), (0, 2, 2))
    turned = np.abs(replace(STILL, turn_deg=4).move(smooth, MM))
    assert np.abs(turned - smooth).max() > 0.2
    np.testing.assert_allclose(turned, ndimage.rotate(smooth, -4, (1, 2), False), atol=0.02)


def test_a_pose_brings_in_the_next_slice():
    stack = np.concatenate([block(), 3 * block()])
    moved = replace(STILL, shift_mm=(2.5, 0, 0)).move(stack, MM)
    np.testing.assert_allclose(np.abs(moved[0]), 2 * block()[0], atol=1e-4)


@pytest.mark.parametrize("interleaved", [False, True])
def test_motion_spreads_along_the_phase_direction_alone(interleaved):
    motion = Motion(1, (replace(STILL, shift_mm=(0, 3, 0)),), (0, 1, 0, 0, 0), interleaved)
    spoilt = motion.apply(block(), MM)[0]
    assert spoilt[45:, 24:34].max() > 0.02
    assert spoilt[:, 34:].max() < 1e-4


def test_a_ghost_is_a_fainter_shifted_copy():
    spoilt = Ghosting(2, ((0.25, 0.25),), 0).apply(block(), MM)
    np.testing.assert_allclose(spoilt, block() + 0.25 * np.roll(block(), 16, 2), atol=1e-4)


def test_noise_is_gaussian_in_tissue_and_rayleigh_in_air():
    stack = np.repeat(np.float32([0, 10]), 10_000).reshape(2, 100, 100)
    air, tissue = Noise(0.3, Reception.COMPLEX, 0, seed=0).apply(stack, MM)
    assert air.mean() == pytest.approx(0.3 * np.sqrt(np.pi / 2), rel=0.02)
    assert tissue.std() == pytest.approx(0.3, rel=0.02)


def test_a_spike_is_one_sample_of_k_space():
    spoilt = Spike(0.25, ((0, 5 / 64, 9 / 64),), Reception.REAL).apply(block(0, 64, 0, 64), MM)
    spectrum = np.abs(np.fft.rfft2(spoilt[0] - 1, norm="forward"))
    assert np.argwhere(spectrum > 1e-3).tolist() == [[5, 9]]
    assert 2 * spectrum.max() == pytest.approx(0.25, abs=1e-3)


def test_a_zipper_runs_the_length_of_the_phase_direction():
    zipper = Zipper(1, (0.75,), 2, 0.5, None, 0, Reception.COMPLEX, seed=0)
    changed = zipper.apply(block(), MM)[0] != block()[0]
    assert np.flatnonzero(changed.any(axis=0)).tolist() == [48, 49]
    assert changed[:, 48].all()


def test_what_leaves_one_edge_comes_in_at_the_other():
    rolled = WrapAround(1, 0.2, 1, "off_centre").apply(block(), MM)
    np.testing.assert_array_equal(rolled, block(0, 16) + block(60, 64))
    folded = WrapAround(1, 0.2, 1, "padded").apply(block(), MM)
    np.testing.assert_array_equal(folded, block(24, 40) + block(36, 40))


@pytest.mark.parametrize("form", sorted(set(FORMS)))
def test_plain_signal_loss_darkens_a_fifth_of_the_tissue(form):
    loss = SignalLoss(form, 0.2, 0.7, 0.4, 1, 0.01, remaining=0, pile_up=0, noise=0, seed=0)
    tissue = block(8, 56, 8, 56)
    assert (loss.apply(tissue, MM)[tissue > 0] < 0.5).mean() == pytest.approx(0.2, abs=0.02)
