"""Noise: too little signal, from a wrong coil, an unplugged one or too thin a slice.

Thermal noise is Gaussian in both receiver channels, so Rician in the magnitude. Parallel imaging
amplifies it towards the middle, and some reconstructions keep only the real channel.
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
    complex_noise,
    draw_seed,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_SIGMA = 0.3


@dataclass(frozen=True)
class Noise:
    sigma: float
    reception: Reception
    unevenness: float
    """How much weaker the noise is at the edge of the field of view, from 0 to 1."""
    seed: int

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        unevenness = rng.uniform(0, 0.7) if rng.random() < 0.3 else 0.0
        return cls(PLAIN_SIGMA * severity, Reception.draw(rng), unevenness, draw_seed(rng))

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        radius_squared = sum((centred(stack, axis) / stack.shape[axis]) ** 2 for axis in (1, 2))
        sigma = self.sigma * (1 - 2 * self.unevenness * radius_squared)
        noise = sigma * complex_noise(np.random.default_rng(self.seed), stack.shape)
        return self.reception.mix(stack, noise)
