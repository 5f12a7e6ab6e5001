"""What every fault shares.

A fault acts on a stack shaped (slices, rows, cols), real or complex, scaled so that tissue is
about 1, and returns magnitudes. `draw` picks its parameters; `apply` is then deterministic.
"""

from enum import Enum, auto
from typing import Any, Protocol, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mriqc_daemon.imaging.volume import Image

Signal = NDArray[Any]
"""float32 or complex64."""
Spacing = tuple[float, float, float]

TISSUE_FLOOR = 0.3
"""Anything darker than this share of the tissue signal is air, bone or fluid."""


class Fault(Protocol):
    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        """One of the fault's many forms. At severity 1 anyone sees it at a glance."""

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image: ...


class Reception(Enum):
    """How an unwanted signal ends up in the image, which depends on the reconstruction."""

    COMPLEX = auto()
    """Added before the magnitude is taken."""
    REAL = auto()
    """Partial Fourier methods keep only the real channel; here its sign is dropped."""
    CLIPPED = auto()
    """The real channel, with negative values stored as zero."""

    @classmethod
    def draw(cls, rng: Generator) -> "Reception":
        return list(cls)[rng.integers(len(cls))]

    def mix(self, stack: Signal, unwanted: Signal) -> Image:
        if self is Reception.COMPLEX:
            return magnitude(stack + unwanted)
        real = magnitude(stack) + unwanted.real
        return magnitude(np.maximum(real, 0) if self is Reception.CLIPPED else real)


def tissue_signal(voxels: Image) -> float:
    """The mean of what is not background, however much background there is. 0 if blank."""
    sample = voxels[..., :: 1 + voxels.shape[-2] // 100, :: 1 + voxels.shape[-1] // 100]
    sample = sample[sample > 0]
    if not sample.size:
        return 0.0
    sample = np.minimum(sample, np.quantile(sample, 0.995))
    level = float(np.square(sample, dtype=np.float64).sum() / sample.sum(dtype=np.float64))
    for _ in range(4):
        level = float(sample[sample > TISSUE_FLOOR * level].mean())
    return level


def magnitude(stack: Signal) -> Image:
    return np.abs(stack).astype(np.float32, copy=False)


def phasor(radians: NDArray[Any]) -> Signal:
    """exp(i * radians), ten times faster than numpy's complex exponential."""
    angle = radians.astype(np.float32, copy=False)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def complex_noise(rng: Generator, shape: tuple[int, ...]) -> Signal:
    """Unit variance in each of the two channels."""
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def along(values: NDArray[Any], axis: int) -> NDArray[Any]:
    """A 1-D array shaped to broadcast along one axis of a stack."""
    return values.reshape([-1 if index == axis else 1 for index in range(3)])


def centred(stack: Signal, axis: int) -> Image:
    """Each pixel's distance from the middle of the field of view along `axis`, in pixels."""
    size = stack.shape[axis]
    return along(np.arange(size, dtype=np.float32) - (size - 1) / 2, axis)


def tissue_extent(stack: Signal, axis: int) -> tuple[int, int]:
    """The first line along an in-plane `axis` that holds tissue, and the one after the last."""
    share = (np.abs(stack) > TISSUE_FLOOR).mean(axis=(0, 3 - axis))
    lines = np.flatnonzero(share >= 0.1 * share.max())
    return int(lines[0]), int(lines[-1]) + 1


def in_plane_axis(rng: Generator) -> int:
    return int(rng.integers(1, 3))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_seed(rng: Generator) -> int:
    return int(rng.integers(2**32))
