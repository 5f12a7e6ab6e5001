"""Spikes: a spark in the room or a loose cable puts a wild value into one sample of k-space.

One sample is one plane wave, so stripes of that frequency and angle cross the whole slice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from mriqc_daemon.imaging.faults.base import (
    Reception,
    Signal,
    Spacing,
    centred,
    log_uniform,
    phasor,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_AMPLITUDE = 0.25


@dataclass(frozen=True)
class Spike:
    amplitude: float
    waves: tuple[tuple[float, float, float], ...]
    """For each spike, cycles per pixel along slices, rows and columns."""
    reception: Reception

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        waves = tuple(_wave(rng) for _ in range(rng.choice([1, 1, 1, 2, 3])))
        return cls(PLAIN_AMPLITUDE * severity, waves, Reception.draw(rng))

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        stripes = np.zeros(stack.shape, np.complex64)
        for wave in self.waves:
            across, down, right = (
                phasor(2 * np.pi * wave[axis] * centred(stack, axis)) for axis in range(3)
            )
            stripes += self.amplitude * across * down * right
        return self.reception.mix(stack, stripes)


def _wave(rng: Generator) -> tuple[float, float, float]:
    across, down, right = rng.uniform(-0.5, 0.5, 3)
    if rng.random() < 0.65:  # broad stripes would be rare otherwise
        frequency, angle = log_uniform(rng, 0.025, 0.4), rng.uniform(0, 2 * np.pi)
        down, right = frequency * np.sin(angle), frequency * np.cos(angle)
    return float(across), float(down), float(right)
