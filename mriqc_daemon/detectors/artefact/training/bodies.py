"""Drawn bodies, which stand in for all the anatomy that the library lacks.

They resemble no patient. They teach that air, bone, symmetry, a filled field of view and a coil's
fall-off are no faults, which a network that has seen mostly heads would not know.
"""

from typing import cast

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.special import expit

from mriqc_daemon.detectors.artefact.training.anatomy import coordinates, smooth_field, veins
from mriqc_daemon.imaging.faults.base import log_uniform, tissue_extent, tissue_signal
from mriqc_daemon.imaging.preprocess import resize
from mriqc_daemon.imaging.volume import Image

Place = tuple[Image, Image]
"""Two coordinates for each pixel, about -1 to 1 across the field of view."""


def body(rng: Generator, flesh: Image) -> Image:
    """Organs are laid over `flesh`, a square of real tissue. Both are shaped (1, side, side)."""
    image = flesh[0] if rng.random() < 0.5 else _texture(rng, flesh.shape) * np.float32(0.6)
    place = _bent(rng, image.shape)
    for radius in sorted(log_uniform(rng, 0.03, 0.6) for _ in range(rng.integers(3, 22)))[::-1]:
        image = _with_organ(rng, image, place, radius)
    if rng.random() < 0.35:
        image = _paired(rng, image)
    if rng.random() < 0.8:
        image = _in_skin(rng, image)
    image = near_coil(rng, image[None])
    return image / np.float32(tissue_signal(image) or 1)


def close_up(rng: Generator, stack: Image, side: int) -> Image:
    """The middle of one of the slices, so near that it fills the field of view."""
    slab = stack[None, rng.integers(len(stack))]
    for axis in (1, 2):
        first, stop = tissue_extent(slab, axis)
        before, after = ((stop - first) * rng.uniform(0.05, 0.25, 2)).astype(int)
        slab = slab.take(np.arange(first + before, stop - after), axis)
    return resize(slab, side, side)


def near_coil(rng: Generator, slab: Image) -> Image:
    """Bright beside surface coils and fading away from them, perhaps into a saturation band."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.3)
    depth, _ = _turned(coordinates(slab.shape), [0, 0], angle)
    form = rng.random()
    if form < 0.35:
        gain = np.exp(-rng.uniform(0.3, 1.7) * depth)
        if rng.random() < 0.35:
            gain *= 1 - rng.uniform(0.7, 1) * expit((depth - rng.uniform(0, 0.7)) / 0.04)
    elif form < 0.6:
        gain = np.exp(rng.uniform(0.3, 1.3) * np.minimum(depth**2, 1))
    else:
        gain = np.exp(rng.uniform(0, 0.35) * smooth_field(rng, slab.shape, 4))
    shaded: Image = slab * gain
    return shaded


def _bent(rng: Generator, shape: tuple[int, ...]) -> Place:
    """Smoothly distorted coordinates, in which ellipses turn into organs."""
    down, right = (
        straight
        + rng.uniform(0.03, 0.15) * smooth_field(rng, shape, 5)
        + rng.uniform(0, 0.03) * smooth_field(rng, shape, 14)
        for straight in coordinates(shape)
    )
    return down, right


def _turned(place: Place, middle: list[float], angle: float) -> Place:
    down, right = place[0] - middle[0], place[1] - middle[1]
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * down + sin * right, cos * right - sin * down


def _cover(depth: Image) -> Image:
    """How much of each pixel is inside an edge, from its depth beneath that edge."""
    return np.clip(depth * (len(depth) / 2) + 0.5, 0, 1)


def _texture(rng: Generator, shape: tuple[int, ...]) -> Image:
    """About 1, mottled and perhaps streaked with fat or vessels."""
    mottle = rng.uniform(0, 0.2) * smooth_field(rng, shape, int(log_uniform(rng, 6, shape[-1])))
    if rng.random() < 0.4:
        mottle += rng.uniform(-0.6, 1.2) * veins(rng, shape, 5, 40)
    return np.abs(1 + mottle)


def _fibres(rng: Generator, across: Image) -> Image:
    """About 1, in uneven strands like muscle. `across` is the same all along a strand."""
    strands = rng.standard_normal(int(log_uniform(rng, 0.3, 1) * 2 * len(across)))
    grain = np.interp(across, np.linspace(-2, 2, len(strands)), strands).astype(np.float32)
    patches = np.abs(smooth_field(rng, across.shape, 10))
    fibres: Image = np.exp(rng.uniform(0.05, 0.3) * grain * patches)
    return fibres


def _with_organ(rng: Generator, image: Image, place: Place, radius: float) -> Image:
    """Solid or filled with air, perhaps in a wall, perhaps repeated like vertebrae."""
    along, across = _turned(place, rng.uniform(-0.8, 0.8, 2).tolist(), rng.uniform(0, np.pi))
    if radius < 0.2 and rng.random() < 0.1:
        pitch = radius * rng.uniform(2.1, 3)
        along = along % pitch - pitch / 2
    else:
        along = along / log_uniform(rng, 1, 1.8 if rng.random() < 0.75 else 8)
    depth = cast(Image, radius - np.hypot(along, across))
    if rng.random() < (0.35 if radius > 0.25 else 0.15):
        vessels = np.maximum(smooth_field(rng, image.shape, int(rng.integers(25, 70))) - 1, 0)
        filling = cast(
            Image, rng.uniform(0, 0.1) + rng.uniform(0, 0.4) * int(rng.integers(2)) * vessels
        )
    else:
        filling = log_uniform(rng, 0.25, 2.2) * _texture(rng, image.shape)
        if rng.random() < 0.2:
            filling *= _fibres(rng, across if rng.random() < 0.7 else depth)
    if rng.random() < 0.6:
        wall = _cover(depth + log_uniform(rng, 0.005, 0.06))
        image = image + wall * (log_uniform(rng, 0.15, 2.5) - image)
    covered: Image = image + _cover(depth) * (filling - image)
    return covered


def _paired(rng: Generator, image: Image) -> Image:
    """Left and right nearly alike."""
    side = len(image)
    rows, cols = np.indices(image.shape, np.float32)
    cols = np.abs(cols - side * rng.normal(0.5, 0.02)) + side * rng.uniform(0, 0.5)
    sway = side * rng.uniform(0.003, 0.02)
    places = [lines + sway * smooth_field(rng, image.shape, 6) for lines in (rows, cols)]
    paired: Image = ndimage.map_coordinates(image, places, order=1, mode="mirror")
    return paired


def _in_skin(rng: Generator, image: Image) -> Image:
    """A trunk, perhaps with arms; two legs; or a limb or a back that runs out of the picture."""
    angle = rng.integers(2) * np.pi / 2 + rng.normal(0, 0.2)
    along, across = _turned(_bent(rng, image.shape), rng.normal(0, 0.12, 2).tolist(), angle)
    radius, form = rng.uniform(0.4, 0.95), rng.random()
    if form < 0.5:
        depth = radius - np.hypot(along / rng.uniform(1, 1.6), across)
        if rng.random() < 0.2:
            depth = np.maximum(depth, 0.25 - np.hypot(np.abs(along) - 1.1, across))
    elif form < 0.65:
        legs = np.hypot(np.abs(across) - 0.48, along / log_uniform(rng, 1, 6))
        depth = radius / 2 - legs
    elif form < 0.85:
        depth = radius - np.abs(across)
    else:
        depth = radius - across
    thickness = log_uniform(rng, 0.02, 0.25) * np.exp(0.4 * smooth_field(rng, image.shape, 5))
    fat = log_uniform(rng, 0.3, 3) * _texture(rng, image.shape)
    clothed: Image = _cover(depth) * (fat + _cover(depth - thickness) * (image - fat))
    return clothed
