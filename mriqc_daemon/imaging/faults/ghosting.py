"""Ghosting: a periodic error from line to line of k-space.

Pulsation, an unstable gradient or a mistimed echo repeats every few lines, which puts discrete,
evenly spaced copies of the anatomy along the phase direction.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import fft

from mriqc_daemon.imaging.faults.base import (
    Signal,
    Spacing,
    along,
    in_plane_axis,
    log_uniform,
    magnitude,
    phasor,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_STRENGTH = 0.25


@dataclass(frozen=True)
class Ghosting:
    phase_axis: int
    copies: tuple[tuple[float, complex], ...]
    """Each ghost's offset, as a share of the field of view, and its complex strength."""
    spared_centre: float
    """The share of k-space, around its centre, that is read correctly. It hollows the ghosts."""

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        strength = PLAIN_STRENGTH * severity
        if rng.random() < 0.4:  # every nth line is weak
            period = int(rng.integers(2, 1 + np.clip(1.2 / max(strength, 0.1), 2, 10)))
            first_weak_line = rng.integers(period) * rng.integers(2)
            turns = np.exp(2j * np.pi * first_weak_line * np.arange(period) / period)
            copies = [(n / period, complex(-strength * turns[n])) for n in range(1, period)]
        else:
            step = float(rng.choice([1 / 2, 1 / 3, 1 / 4, rng.uniform(0.08, 0.5)]))
            orders = [[1], [-1], [1, -1], [1, -1, 2, -2]][rng.integers(4) if step < 0.5 else 0]
            turn = np.exp(1j * rng.uniform(-np.pi, np.pi) * rng.integers(2))
            copies = [(order * step, complex(strength * turn / abs(order))) for order in orders]
        spared = log_uniform(rng, 0.002, 0.04) if rng.random() < 0.4 else 0.0
        return cls(in_plane_axis(rng), tuple(copies), spared)

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        size = stack.shape[self.phase_axis]
        frequency = fft.fftfreq(size)
        error = np.zeros(size, np.complex64)
        for offset, strength in self.copies:
            error += strength * phasor(-2 * np.pi * frequency * size * offset)
        error[np.abs(frequency) < self.spared_centre / 2] = 0
        kspace = fft.fft(stack, axis=self.phase_axis) * along(1 + error, self.phase_axis)
        return magnitude(fft.ifft(kspace, axis=self.phase_axis))
