"""Signal loss: a dead coil element dims one side, or metal dephases the tissue around it.

Metal also displaces signal, which piles up as a bright rim beside the void.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from mriqc_daemon.imaging.faults.base import (
    TISSUE_FLOOR,
    Signal,
    Spacing,
    along,
    complex_noise,
    draw_seed,
    log_uniform,
    magnitude,
    tissue_extent,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_SHARE = 0.2

Form = Literal["coil", "side", "sector", "void", "band"]
FORMS: tuple[Form, ...] = ("coil", "coil", "side", "side", "sector", "void", "void", "void", "band")


@dataclass(frozen=True)
class SignalLoss:
    form: Form
    share: float
    """Of the tissue, how much is dark."""
    angle_rad: float
    offset: float
    """A void's distance from the middle of the anatomy, whose edge is at 1."""
    stretch: float
    softness: float
    """The width of the transition, in radii of the anatomy."""
    remaining: float
    """The share of the signal left in the dark part."""
    pile_up: float
    noise: float
    """The receiver's noise does not fade with the signal."""
    seed: int

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        form = FORMS[rng.integers(len(FORMS))]
        square = rng.random() < 0.4
        return cls(
            form=form,
            share=min(PLAIN_SHARE * severity, 0.6),
            angle_rad=rng.integers(4) * np.pi / 2 if square else rng.uniform(0, 2 * np.pi),
            offset=rng.uniform(0, 0.9),
            stretch=log_uniform(rng, 0.7, 1.4),
            softness=log_uniform(rng, 0.05, 0.25)
            if form == "coil"
            else log_uniform(rng, 4e-3, 0.15),
            remaining=max(0.0, rng.uniform(-0.1, 0.25)),
            pile_up=rng.uniform(0, 1) if form == "void" and rng.random() < 0.3 else 0.0,
            noise=rng.uniform(0, 0.04) * rng.integers(2),
            seed=draw_seed(rng),
        )

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        tissue = (np.abs(stack) > TISSUE_FLOOR).sum(axis=0, keepdims=True)
        if not (self.share and tissue.any()):
            return magnitude(stack)
        distance = self._distance(stack)
        border = np.quantile(distance, self.share, weights=tissue, method="inverted_cdf")
        dark = expit((border - distance) / self.softness)
        rim = self.pile_up * np.exp(-(((distance - border - 0.06) / 0.04) ** 2))
        noise = self.noise * dark * complex_noise(np.random.default_rng(self.seed), stack.shape)
        return magnitude(stack * (1 - (1 - self.remaining) * dark + rim) + noise)

    def _distance(self, stack: Signal) -> Signal:
        """From the heart of the dark part."""
        down, right = (_across_anatomy(stack, axis) for axis in (1, 2))
        cos, sin = float(np.cos(self.angle_rad)), float(np.sin(self.angle_rad))
        out, aside = cos * right + sin * down, cos * down - sin * right
        distance: Signal
        match self.form:
            case "side":
                distance = -out
            case "band":
                distance = np.abs(out - self.offset)
            case "sector":
                distance = np.abs(np.arctan2(aside, out)) / 2
            case "coil":
                distance = np.hypot(out - 1.1, aside * self.stretch)
            case "void":
                distance = np.hypot(out - self.offset, aside * self.stretch)
        return distance


def _across_anatomy(stack: Signal, axis: int) -> Image:
    """A coordinate that runs from -1 to 1 across the anatomy."""
    first, last = tissue_extent(stack, axis)
    lines = np.arange(stack.shape[axis], dtype=np.float32)
    return along((2 * lines - first - last) / (last - first), axis)
