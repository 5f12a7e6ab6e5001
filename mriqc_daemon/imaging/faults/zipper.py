"""Zippers: a radio signal leaks into the room through an open door or from equipment inside.

Its frequency sets its place along the readout. It is not in step with the scanner, so it spreads
along the whole phase direction as a speckled or dashed line, or a band if it is broad.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from mriqc_daemon.imaging.faults.base import (
    Reception,
    Signal,
    Spacing,
    complex_noise,
    draw_seed,
    in_plane_axis,
    log_uniform,
    magnitude,
    phasor,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_AMPLITUDE = 0.25


@dataclass(frozen=True)
class Zipper:
    phase_axis: int
    places: tuple[float, ...]
    """Along the readout, as shares of the field of view."""
    width_px: int
    amplitude: float
    dashes_per_px: float | None
    """None for speckle, 0 for a solid line."""
    glow: float
    """A steady brightness, in amplitudes, as when other coils pick it up than see the tissue."""
    reception: Reception
    seed: int

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        dashes = float(rng.choice([0, 0.5, log_uniform(rng, 0.03, 0.5)], p=[0.2, 0.3, 0.5]))
        return cls(
            phase_axis=in_plane_axis(rng),
            places=tuple(rng.uniform(0.08, 0.92, rng.choice([1, 1, 2, 3])).tolist()),
            width_px=int(log_uniform(rng, 1, 4 if rng.random() < 0.75 else 14)),
            amplitude=PLAIN_AMPLITUDE * severity * rng.uniform(1, 2.5),
            dashes_per_px=dashes if rng.random() < 0.4 else None,
            glow=rng.uniform(0.5, 2) if rng.random() < 0.3 else 0.0,
            reception=Reception.draw(rng),
            seed=draw_seed(rng),
        )

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        rng = np.random.default_rng(self.seed)
        spoilt = magnitude(stack).copy()
        lines = np.moveaxis(spoilt, self.phase_axis, 2)
        for place in self.places:
            first = int(place * lines.shape[1])
            band = lines[:, first : first + self.width_px]
            unwanted = self.amplitude * (self.glow + self._interference(rng, band.shape))
            band[:] = self.reception.mix(band, unwanted)
        return spoilt

    def _interference(self, rng: Generator, shape: tuple[int, ...]) -> Signal:
        slices, width, length = shape
        if self.dashes_per_px is None:
            return complex_noise(rng, (slices, rng.choice([1, width]), length))
        start = rng.uniform(-1, 1, (slices, 1, 1))
        return phasor(2 * np.pi * self.dashes_per_px * np.arange(length) + start)
