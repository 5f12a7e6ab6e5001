"""Motion: the patient is in different places while different lines of k-space are read.

The lines disagree, and the disagreement spreads along the phase direction: as ringing and blur
when neighbouring lines are read together, as smeared ghosts when shots are interleaved.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from mriqc_daemon.imaging.faults.base import (
    Signal,
    Spacing,
    along,
    centred,
    in_plane_axis,
    log_uniform,
    magnitude,
    phasor,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_DEGREES = 3.0
PLAIN_MM = 3.0
FORMS = {"settles": 0.27, "fidgets": 0.35, "jerks": 0.1, "turbo": 0.2, "partitions": 0.08}


@dataclass(frozen=True)
class Pose:
    shift_mm: tuple[float, float, float]
    """Along slices, rows and columns."""
    turn_deg: float
    nod_deg: float
    """Out of the plane of the slices."""
    phase_rad: float
    """Moving through an uneven field also turns the phase."""

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        across, down, right, turn, nod = severity * rng.uniform(-1.4, 1.4, 5)
        return cls(
            shift_mm=(PLAIN_MM * across, PLAIN_MM * down, PLAIN_MM * right),
            turn_deg=PLAIN_DEGREES * turn,
            nod_deg=PLAIN_DEGREES * nod / 2,
            phase_rad=rng.normal(0, 0.4 * min(severity, 1)) * rng.integers(2),
        )

    def move(self, stack: Signal, spacing_mm: Spacing) -> Signal:
        """Turns by two shears in k-space, which unlike interpolation blurs nothing."""
        moved = self._through_plane(stack, spacing_mm)
        for axis, sign in ((1, 1), (2, -1)):
            lever_mm = centred(stack, 3 - axis) * spacing_mm[3 - axis]
            shift_mm = self.shift_mm[axis] + sign * float(np.radians(self.turn_deg)) * lever_mm
            frequency = along(fft.fftfreq(stack.shape[axis], spacing_mm[axis]), axis)
            ramp = phasor((-2 * np.pi * frequency).astype(np.float32) * shift_mm)
            moved = fft.ifft(fft.fft(moved, axis=axis) * ramp, axis=axis)
        return moved * phasor(np.array(self.phase_rad))

    def _through_plane(self, stack: Signal, spacing_mm: Spacing) -> Signal:
        if len(stack) == 1:
            return stack
        rows = np.arange(stack.shape[1])
        lift_mm = self.shift_mm[0] + np.radians(self.nod_deg) * spacing_mm[1] * (rows - rows.mean())
        place = (np.arange(len(stack))[:, None] + lift_mm / spacing_mm[0]).clip(0, len(stack) - 1)
        below = np.minimum(place.astype(int), len(stack) - 2)
        share = (place - below).astype(np.float32)[..., None]
        mixed: Signal = stack[below, rows] * (1 - share) + stack[below + 1, rows] * share
        return mixed


@dataclass(frozen=True)
class Motion:
    phase_axis: int
    """0 is the partition direction of a 3-D acquisition."""
    poses: tuple[Pose, ...]
    schedule: tuple[int, ...]
    """For each shot, 0 if the patient is at rest, or the number of a pose counted from 1."""
    interleaved: bool
    """Whether a shot reads every nth line, as a turbo spin echo does, or a band of lines."""

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        count = int(rng.integers(2, 5))
        poses = tuple(Pose.draw(rng, severity) for _ in range(count))
        form = rng.choice(list(FORMS), p=list(FORMS.values()))
        if form == "jerks":
            return cls(in_plane_axis(rng), poses, _jerks(rng, count), interleaved=False)
        if form == "partitions":
            return cls(0, poses[:2], (1, 0, 2), interleaved=False)
        if form == "settles":
            return cls(in_plane_axis(rng), poses, _settles(rng, count), interleaved=False)
        turbo = bool(form == "turbo")
        shots = int(log_uniform(rng, 5, 40) if turbo else log_uniform(rng, 16, 256))
        schedule = _fidgets(rng, count, shots)
        if not turbo:
            spared = int(shots * rng.uniform(0, 0.05)) + 1
            schedule[shots // 2 - spared : shots // 2 + spared] = 0
        return cls(in_plane_axis(rng), poses, tuple(schedule.tolist()), turbo)

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        axis = self.phase_axis if len(stack) > 2 else self.phase_axis or 1
        pose_of_line = self._pose_of_line(stack.shape[axis])
        kspace = fft.fft(stack, axis=axis)
        for number, pose in enumerate(self.poses, start=1):
            lines = along(pose_of_line == number, axis)
            if lines.any():
                np.copyto(kspace, fft.fft(pose.move(stack, spacing_mm), axis=axis), where=lines)
        return magnitude(fft.ifft(kspace, axis=axis))

    def _pose_of_line(self, size: int) -> NDArray[np.int_]:
        lines, shots = np.arange(size), len(self.schedule)
        shot = lines % shots if self.interleaved else (2 * lines + 1) * shots // (2 * size)
        return np.fft.ifftshift(np.array(self.schedule)[shot])


def _settles(rng: Generator, poses: int, shots: int = 256) -> tuple[int, ...]:
    """A few sudden moves, each to a new resting place; the centre of k-space is the reference."""
    first = rng.choice([-1, 1]) * log_uniform(rng, 0.012, 0.16)
    moves = np.sort([first, *rng.uniform(-0.35, 0.35, poses - 1)])
    period = np.searchsorted(moves, np.linspace(-0.5, 0.5, shots))
    return tuple(((period - period[shots // 2]) % (poses + 1)).tolist())


def _fidgets(rng: Generator, poses: int, shots: int) -> NDArray[np.int_]:
    """Away from rest in about a third of the shots."""
    schedule = np.zeros(shots, int)
    moved = rng.choice(shots, max(1, round(shots * rng.uniform(0.2, 0.55))), replace=False)
    schedule[moved] = rng.integers(1, poses + 1, len(moved))
    return schedule


def _jerks(rng: Generator, poses: int, shots: int = 256) -> tuple[int, ...]:
    """A swallow or a twitch, and back: each spoils one band, which rings at one wavelength."""
    schedule = np.zeros(shots, int)
    for _ in range(rng.integers(2, 8)):
        start = int(shots / 2 * log_uniform(rng, 0.1, 0.7))
        band = np.arange(start, start + int(log_uniform(rng, 3, 24)))
        schedule[shots // 2 + rng.choice([-1, 1]) * band] = rng.integers(1, poses + 1)
    return tuple(schedule.tolist())
