"""Lessons for the layout branch: whole slices, framed in every way, with and without a fault."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact.network import LAYOUT_KINDS, LayoutBranch, peak
from mriqc_daemon.detectors.artefact.training import anatomy, finishing
from mriqc_daemon.detectors.artefact.training.library import Library, Stack
from mriqc_daemon.detectors.artefact.views import CELL, layout_view
from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR, log_uniform, tissue_extent
from mriqc_daemon.imaging.faults.wrap_around import WrapAround
from mriqc_daemon.imaging.preprocess import resize
from mriqc_daemon.imaging.volume import Image
from mriqc_daemon.records.verdict import FindingKind as Kind

SIDE = 96
"""Faults are simulated at this size, which is ample for what the branch can see."""
SLICES_IN_BATCH = 12
NEW_SLICES_IN_BATCH = 3
POOL = 1500

SEVERITIES = {
    Kind.WRAP_AROUND: (0.45, 1.8),
    Kind.SIGNAL_LOSS: (0.5, 2.0),
    Kind.GHOSTING: (0.4, 1.8),
    Kind.MOTION: (0.2, 0.6),
    Kind.NOISE: (0.2, 0.7),
    Kind.SPIKE: (0.3, 2.0),
    Kind.ZIPPER: (0.3, 1.5),
}
NOTICEABLE = {Kind.WRAP_AROUND: 0.2, Kind.SIGNAL_LOSS: 0.2, Kind.GHOSTING: 0.04}
"""The root mean square change in a cell at which its target is a half."""
THIRD_FAULTS = (*[Kind.GHOSTING] * 10, Kind.MOTION, Kind.NOISE, Kind.SPIKE, Kind.ZIPPER)

Example = tuple[Tensor, Tensor, Tensor]
"""Images, cell targets and slice targets, each with a row for each version of the slice."""


class LayoutLessons:
    def __init__(self, library: Library, rng: Generator) -> None:
        self._library, self._rng = library, rng
        self._pool = [example(library, rng) for _ in range(SLICES_IN_BATCH)]

    def loss(self, branch: LayoutBranch) -> Tensor:
        fresh = [example(self._library, self._rng) for _ in range(NEW_SLICES_IN_BATCH)]
        self._pool = [*self._pool, *fresh][-POOL:]
        picks = self._rng.choice(len(self._pool), SLICES_IN_BATCH, replace=False)
        batch = [_mirrored(self._rng, self._pool[pick]) for pick in picks]
        images, cells, slices = (torch.cat(part) for part in zip(*batch, strict=True))
        logits = branch(images)
        entropy = functional.binary_cross_entropy_with_logits
        return entropy(logits, cells) + 0.5 * entropy(peak(logits), slices)


def example(library: Library, rng: Generator) -> Example:
    good = _good_slice(library, rng)
    kinds = (Kind.WRAP_AROUND, Kind.SIGNAL_LOSS, THIRD_FAULTS[rng.integers(len(THIRD_FAULTS))])
    faults = [FAULTS[kind].draw(rng, log_uniform(rng, *SEVERITIES[kind])) for kind in kinds]
    versions = np.concatenate([good, *(fault.apply(good, (5.0, 2.5, 2.5)) for fault in faults)])
    if rng.random() < 0.5:
        versions = finishing.with_noise(rng, versions)
    if rng.random() < 0.6:  # masking by the true outline would erase whatever wrapped outside it
        keep = [0, 2, 3]
        versions[keep] = finishing.masked(rng, versions[keep])
    images = torch.from_numpy(layout_view(finishing.stored(rng, versions, jpeg_share=0)))

    change = functional.avg_pool2d((images[1:] - images[0]) ** 2, CELL)
    cells = torch.zeros(len(images), len(LAYOUT_KINDS), *change.shape[1:])
    slices = torch.zeros(len(images), len(LAYOUT_KINDS))
    for version, (kind, fault) in enumerate(zip(kinds, faults, strict=True), start=1):
        if kind in LAYOUT_KINDS:
            odds = (change[version - 1] / NOTICEABLE[kind] ** 2) ** 1.5
            if isinstance(fault, WrapAround):
                odds *= _folded_part(images[version], fault.phase_axis)
            cells[version, LAYOUT_KINDS.index(kind)] = odds / (1 + odds)
            slices[version, LAYOUT_KINDS.index(kind)] = 1
    return images, cells, slices


def _folded_part(image: Tensor, axis: int) -> Tensor:
    """The two ends of the anatomy. The rest may have moved too, but is not at fault."""
    first, last = tissue_extent(image.numpy()[None], axis)
    middles = CELL * (torch.arange(len(image) // CELL) + 0.5)
    ends = (middles - (first + last) / 2).abs() > 0.28 * (last - first)
    return ends[:, None] if axis == 1 else ends[None, :]


def _good_slice(library: Library, rng: Generator) -> Image:
    while True:
        if rng.random() < 0.05:
            image = anatomy.phantom(rng, (SIDE, SIDE))
        else:
            image = _any_plane(rng, library.pick(rng, coarse_weight=2.5))
        image = _framed(rng, image)
        if (image > TISSUE_FLOOR).mean() > 0.04:
            return anatomy.vary(rng, image)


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
