"""Lessons for the layout branch: whole slices, framed in every way, with and without a fault."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact.network import LAYOUT_KINDS, peak
from mriqc_daemon.detectors.artefact.training import anatomy, bodies, finishing, phantoms
from mriqc_daemon.detectors.artefact.training.library import Library, Stack
from mriqc_daemon.detectors.artefact.views import CELL, LAYOUT_SIDE, layout_view
from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR, log_uniform, tissue_extent
from mriqc_daemon.imaging.faults.wrap_around import WrapAround
from mriqc_daemon.imaging.preprocess import resize
from mriqc_daemon.imaging.volume import Image
from mriqc_daemon.records.verdict import FindingKind as Kind

SIDE = 128
"""Faults are simulated at this size, which is ample for what the branch can see."""
SLICES_IN_BATCH = 12
NEW_SLICES_IN_BATCH = 2
POOL = 1500

SEVERITIES = {
    Kind.WRAP_AROUND: (0.45, 1.8),
    Kind.SIGNAL_LOSS: (0.5, 2.0),
    Kind.GHOSTING: (0.4, 1.8),
    Kind.MOTION: (0.5, 1.8),
    Kind.NOISE: (0.2, 0.7),
    Kind.SPIKE: (0.3, 2.0),
    Kind.ZIPPER: (0.3, 1.5),
}
NOTICEABLE = {Kind.WRAP_AROUND: 0.2, Kind.SIGNAL_LOSS: 0.2, Kind.GHOSTING: 0.04, Kind.MOTION: 0.04}
"""The root mean square change in a cell at which its target is a half."""
THIRD_FAULTS = (*[Kind.GHOSTING] * 8, *[Kind.MOTION] * 11, Kind.NOISE, Kind.SPIKE, Kind.ZIPPER)
OUTPUT_WEIGHTS = torch.tensor([*[1.0] * len(LAYOUT_KINDS), 0.15])
"""Telling a head is easy, and must not crowd out the faults."""

Example = tuple[Tensor, Tensor, Tensor]
"""Images, cell targets and slice targets, each with a row for each version of the slice."""


class LayoutLessons:
    def __init__(self, library: Library, rng: Generator) -> None:
        self._library, self._rng = library, rng
        self._pool = [example(library, rng) for _ in range(SLICES_IN_BATCH)]

    def loss(self, branch: Callable[[Tensor], Tensor]) -> Tensor:
        fresh = [example(self._library, self._rng) for _ in range(NEW_SLICES_IN_BATCH)]
        self._pool = [*self._pool, *fresh][-POOL:]
        picks = self._rng.choice(len(self._pool), SLICES_IN_BATCH, replace=False)
        batch = [_mirrored(self._rng, self._pool[pick]) for pick in picks]
        images, cells, slices = (torch.cat(part) for part in zip(*batch, strict=True))
        logits = branch(images)
        entropy = functional.binary_cross_entropy_with_logits
        by_cell = entropy(logits, cells, OUTPUT_WEIGHTS[:, None, None])
        return by_cell + 0.5 * entropy(peak(logits), slices, OUTPUT_WEIGHTS)


def example(library: Library, rng: Generator) -> Example:
    good, is_head = _good_slice(library, rng)
    kinds = (Kind.WRAP_AROUND, Kind.SIGNAL_LOSS, THIRD_FAULTS[rng.integers(len(THIRD_FAULTS))])
    faults = [FAULTS[kind].draw(rng, log_uniform(rng, *SEVERITIES[kind])) for kind in kinds]
    versions = np.concatenate([good, *(fault.apply(good, (5.0, 2.0, 2.0)) for fault in faults)])
    images = torch.from_numpy(_finish(rng, versions))

    change = functional.avg_pool2d((images[1:] - images[0]) ** 2, CELL)
    cells = torch.zeros(len(images), len(LAYOUT_KINDS) + 1, *change.shape[1:])
    cells[:, -1] = is_head
    for version, (kind, fault) in enumerate(zip(kinds, faults, strict=True), start=1):
        if kind in LAYOUT_KINDS:
            odds = (change[version - 1] / NOTICEABLE[kind] ** 2) ** 1.5
            if isinstance(fault, WrapAround):
                odds *= _folded_part(images[version], fault.phase_axis)
            cells[version, LAYOUT_KINDS.index(kind)] = odds / (1 + odds)
    return images, cells, cells.amax(dim=(2, 3)).mul(1.5).clamp(max=1)


def _finish(rng: Generator, versions: Image) -> Image:
    if rng.random() < 0.7:
        versions = finishing.with_noise(rng, versions)
    for alike in ([0, 2, 3], [1]):  # the true outline would erase whatever wrapped outside it
        if rng.random() < 0.6:
            versions[alike] = finishing.masked(rng, versions[alike])
        if rng.random() < 0.3:
            versions[alike] = finishing.narrowed(rng, versions[alike])
    if rng.random() < 0.08:
        side = int(rng.integers(48, LAYOUT_SIDE))
        versions = resize(versions, side, side)
    return layout_view(finishing.stored(rng, versions, jpeg_share=0))


def _folded_part(image: Tensor, axis: int) -> Tensor:
    """The two ends of the anatomy. The rest may have moved too, but is not at fault."""
    first, last = tissue_extent(image.numpy()[None], axis)
    middles = CELL * (torch.arange(len(image) // CELL) + 0.5)
    ends = (middles - (first + last) / 2).abs() > 0.28 * (last - first)
    return ends[:, None] if axis == 1 else ends[None, :]


def _good_slice(library: Library, rng: Generator) -> tuple[Image, bool]:
    """And whether it is of a head."""
    while True:
        form, stack = rng.random(), library.pick(rng, coarse_weight=2.0)
        if form < 0.06:
            image = _framed(rng, phantoms.phantom(rng, (SIDE, SIDE)))
        elif form < 0.45:
            image = bodies.body(rng, bodies.close_up(rng, stack.voxels, SIDE))
            image = _framed(rng, image) if rng.random() < 0.4 else image
        elif form < 0.55:
            image = bodies.near_coil(rng, bodies.close_up(rng, stack.voxels, SIDE))
        else:
            image = _framed(rng, _any_plane(rng, stack))
        if (image > TISSUE_FLOOR).mean() > 0.04:
            return anatomy.vary(rng, image), form >= 0.55 and stack.head


def _any_plane(rng: Generator, stack: Stack) -> Image:
    """Nearly all heads in the library are axial, so whole stacks are also cut the other ways."""
    voxels = stack.voxels
    if len(voxels) > 12 and rng.random() < 0.4:
        cuts = np.moveaxis(voxels, rng.integers(1, 3), 0)
        image = cuts[int(len(cuts) * rng.uniform(0.2, 0.8))]
        extent = np.multiply(image.shape, (stack.gap_mm, stack.pixel_mm))
    else:
        image = voxels[rng.integers(len(voxels))]
        extent = np.array(image.shape)
    return resize(image[None], *(SIDE * extent / extent.max()).round().astype(int))


def _framed(rng: Generator, image: Image) -> Image:
    """Tilted, off centre, loose or so tight that the anatomy is cut off without folding."""
    if rng.random() < 0.4:
        image = finishing.turned(rng, image, 25)
    if rng.random() < 0.25:
        image = finishing.trimmed(rng, image)
    for axis in (1, 2):
        size = image.shape[axis]
        cut = rng.uniform(0, 0.3 if rng.random() < 0.3 else 0.1, 2) * rng.integers(2, size=2)
        image = image.take(np.arange(int(size * cut[0]), size - int(size * cut[1])), axis)
    if rng.random() < 0.4:
        margins = (
            rng.integers(0, SIDE // 6, (2, 2))
            + (max(image.shape) - np.array(image.shape[1:]))[:, None] // 2
        )
        image = np.pad(image, [(0, 0), *margins])
    return resize(image, SIDE, SIDE)


def _mirrored(rng: Generator, example: Example) -> Example:
    images, cells, slices = example
    if rng.random() < 0.5:
        images, cells = images.mT, cells.mT
    flips = [axis for axis in (-1, -2) if rng.random() < 0.5]
    return images.flip(flips), cells.flip(flips), slices
