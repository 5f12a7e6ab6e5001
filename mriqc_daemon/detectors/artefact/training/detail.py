"""Lessons for the detail branch: one slice without a fault, with motion and with another fault.

The target in each cell grows with how much the fault changed the image there, so the logit
measures severity and nothing is asked of the network where a fault left no trace.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact.network import DETAIL_KINDS
from mriqc_daemon.detectors.artefact.training import anatomy, bodies, finishing, phantoms
from mriqc_daemon.detectors.artefact.training.library import COARSE_MM, Library
from mriqc_daemon.detectors.artefact.views import CELL, detail_view
from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR, log_uniform, phasor
from mriqc_daemon.imaging.volume import Image
from mriqc_daemon.records.verdict import FindingKind as Kind

CROP_CELLS = 10
SIDES = np.array([96, 112, 128, 144, 160, 192, 224, 240, 256, 288, 320])
"""Whole cells, and quick to transform."""
SLICES_IN_BATCH = 12
NEW_SLICES_IN_BATCH = 1
POOL = 200
DRAWN_SHARE = 0.2


@dataclass(frozen=True)
class Recipe:
    share: float
    """How often it is the other fault."""
    severities: tuple[float, float]
    noticeable: float = 1.0
    """The root mean square change, in units of tissue signal, at which the target is a half."""
    spread_cells: float = 1.5


RECIPES = {
    Kind.MOTION: Recipe(0.14, (0.15, 1.6), 0.035),
    Kind.GHOSTING: Recipe(0.28, (0.25, 1.8), 0.035),
    Kind.NOISE: Recipe(0.12, (0.25, 1.8), 0.11),
    Kind.SPIKE: Recipe(0.16, (0.1, 4.0), 0.035),
    Kind.ZIPPER: Recipe(0.2, (0.3, 3.0), 0.035, spread_cells=0.3),
    Kind.WRAP_AROUND: Recipe(0.05, (0.5, 1.5)),
    Kind.SIGNAL_LOSS: Recipe(0.05, (0.5, 1.5)),
}
LOOKALIKES = {
    Kind.MOTION: Kind.GHOSTING,
    Kind.GHOSTING: Kind.MOTION,
    Kind.WRAP_AROUND: Kind.GHOSTING,
}
LOOKALIKE_WEIGHT = 0.1
KIND_WEIGHTS = (2.0, 1.0, 0.5, 0.5, 1.0)


@dataclass(frozen=True, eq=False)
class Example:
    images: Tensor
    """(versions, rows, cols)"""
    targets: Tensor
    """(versions, kinds, cell rows, cell cols)"""
    weights: Tensor
    """(versions, kinds, 1, 1)"""
    interest: Image
    """For each cell, the chance that a crop is centred on it."""


class DetailLessons:
    """Crops from a pool that is renewed slowly, as simulating costs more than learning."""

    def __init__(self, library: Library, rng: Generator) -> None:
        self._library, self._rng = library, rng
        self._pool = [example(library, rng) for _ in range(SLICES_IN_BATCH)]

    def loss(self, branch: Callable[[Tensor], Tensor]) -> Tensor:
        fresh = [example(self._library, self._rng) for _ in range(NEW_SLICES_IN_BATCH)]
        self._pool = [*self._pool, *fresh][-POOL:]
        picks = self._rng.choice(len(self._pool), SLICES_IN_BATCH, replace=False)
        crops = [_crop(self._rng, self._pool[pick]) for pick in picks]
        images, targets, weights = (torch.cat(part) for part in zip(*crops, strict=True))
        return functional.binary_cross_entropy_with_logits(branch(images), targets, weights)


def example(library: Library, rng: Generator) -> Example:
    other = list(RECIPES)[rng.choice(len(RECIPES), p=[r.share for r in RECIPES.values()])]
    kinds = (Kind.MOTION, other)
    slab, gap_mm = _good_slab(library, rng)
    versions = np.stack([slab[len(slab) // 2], *(_spoil(rng, slab, gap_mm, k) for k in kinds)])
    images = _finish(rng, versions)

    change = _cell_means((images[1:] - images[0]) ** 2)
    targets = np.zeros((len(images), len(DETAIL_KINDS), *change.shape[1:]), np.float32)
    weights = np.tile(np.array(KIND_WEIGHTS, np.float32), (len(images), 1))
    for version, kind in enumerate(kinds, start=1):
        if kind in DETAIL_KINDS:
            targets[version, DETAIL_KINDS.index(kind)] = _target(change[version - 1], RECIPES[kind])
        if kind in LOOKALIKES:
            weights[version, DETAIL_KINDS.index(LOOKALIKES[kind])] *= LOOKALIKE_WEIGHT
    zipper = targets[-1, DETAIL_KINDS.index(Kind.ZIPPER)]  # narrow, so a crop would often miss it
    interest = 0.15 + _cell_means(images[:1] > TISSUE_FLOOR)[0] + 3 * zipper
    tensor = torch.from_numpy
    return Example(tensor(images), tensor(targets), tensor(weights[..., None, None]), interest)


def _good_slab(library: Library, rng: Generator) -> tuple[Image, float]:
    """One slice near 1 mm, or three if neighbours are to move into it; and the gap between them."""
    if rng.random() < 0.02:
        return anatomy.vary(rng, phantoms.phantom(rng, (224, 224))), 1.0
    stack = library.pick(rng, coarse_weight=0.7)
    if rng.random() < DRAWN_SHARE:
        drawn = bodies.body(rng, bodies.close_up(rng, stack.voxels, int(rng.choice(SIDES[3:9]))))
        return anatomy.vary(rng, drawn), 1.0
    count = 3 if len(stack.voxels) > 2 and rng.random() < 0.4 else 1
    first = rng.integers(len(stack.voxels) - count + 1)
    slab = stack.voxels[first : first + count]
    # A coarse image shown small stands in for a fine one.
    scale = stack.pixel_mm * log_uniform(rng, 0.55 if stack.pixel_mm > COARSE_MM else 0.75, 1.35)
    rows, cols = (int(SIDES[np.abs(SIDES - side * scale).argmin()]) for side in slab.shape[1:])
    slab = detail_view(slab, (rows, cols))
    if rng.random() < 0.25:
        slab = finishing.turned(rng, slab, 45)
    return anatomy.vary(rng, np.abs(slab)), rng.uniform(5, 20)


def _spoil(rng: Generator, slab: Image, gap_mm: float, kind: Kind) -> Image:
    fault = FAULTS[kind].draw(rng, log_uniform(rng, *RECIPES[kind].severities))
    middle = len(slab) // 2
    signal = slab if kind is Kind.MOTION else slab[middle : middle + 1]
    if rng.random() < 0.5:  # real signal has a phase, which varies slowly
        signal = signal * phasor(rng.uniform(0, 2) * anatomy.smooth_field(rng, slab.shape, 4))
    spoilt: Image = fault.apply(signal, (gap_mm, 1.0, 1.0))[len(signal) // 2]
    return spoilt


def _finish(rng: Generator, versions: Image) -> Image:
    versions = finishing.reconstructed(rng, finishing.with_noise(rng, versions))
    if rng.random() < 0.3:
        versions = finishing.turned(rng, versions, 30)
    versions = finishing.masked(rng, versions)
    if rng.random() < 0.2:
        versions = finishing.trimmed(rng, versions)
    versions = finishing.stored(rng, versions, jpeg_share=0.45)
    return detail_view(versions, (versions.shape[1], versions.shape[2]))


def _cell_means(images: Image | NDArray[np.bool_]) -> Image:
    tensor = torch.from_numpy(images.astype(np.float32, copy=False))
    return functional.avg_pool2d(tensor, CELL).numpy()


def _target(mean_square_change: Image, recipe: Recipe) -> Image:
    power = ndimage.gaussian_filter(mean_square_change, recipe.spread_cells) / recipe.noticeable**2
    odds: Image = power**1.5
    return odds / (1 + odds)


def _crop(rng: Generator, example: Example) -> tuple[Tensor, Tensor, Tensor]:
    chance = np.cumsum(example.interest)
    centre = np.unravel_index(
        np.searchsorted(chance, rng.uniform(0, chance[-1])), example.interest.shape
    )
    top, left = (
        int(np.clip(place + rng.integers(-3, 4) - CROP_CELLS // 2, 0, side - CROP_CELLS))
        for place, side in zip(centre, example.interest.shape, strict=True)
    )
    targets = example.targets[..., top : top + CROP_CELLS, left : left + CROP_CELLS]
    images = example.images[:, CELL * top :, CELL * left :][
        :, : CELL * CROP_CELLS, : CELL * CROP_CELLS
    ]
    if rng.random() < 0.5:
        images, targets = images.mT, targets.mT
    flips = [axis for axis in (-1, -2) if rng.random() < 0.5]
    return images.flip(flips), targets.flip(flips), example.weights
