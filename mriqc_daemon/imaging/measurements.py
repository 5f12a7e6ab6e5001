"""The classic figures of a physicist's check, taken from three central slices.

Each slice is cut into square tiles, which stand in for the regions a person would draw.
"""

from dataclasses import astuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from mriqc_daemon.imaging.preprocess import canonical
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.verdict import Measurements

TILES_ACROSS = 24
SMALLEST_TILE = 4
FEWEST_TILES = 8
"""A region smaller than this is not measured."""
TISSUE_LEVEL = 0.15
"""Where tissue starts, from the darkest tiles (0) to the brightest (1)."""
MASKED_SHARE = 0.4
"""Noise almost never repeats its lowest value this often; a mask or padding does."""
RAYLEIGH_DEVIATION = 0.655
"""The deviation of magnitude noise in air, for a true deviation of 1."""

Mask = NDArray[np.bool_]


def measure(volume: Volume) -> Measurements:
    shown = canonical(volume)
    picks = np.unique(np.array([2, 3, 4]) * len(shown.voxels) // 6)
    slices = [astuple(_measure_slice(shown.voxels[i], shown.spacing_mm[1:])) for i in picks]
    known = (
        [value for value in figure if value is not None] for figure in zip(*slices, strict=True)
    )
    # A figure that only one of the three slices allows is luck.
    return Measurements(*(float(np.mean(v)) if 2 * len(v) > len(picks) else None for v in known))


def _measure_slice(image: Image, spacing_mm: tuple[float, ...]) -> Measurements:
    side = max(SMALLEST_TILE, min(image.shape) // TILES_ACROSS)
    rows, cols = image.shape[0] // side, image.shape[1] // side
    if min(rows, cols) < FEWEST_TILES:
        return Measurements()
    image = image[: rows * side, : cols * side]
    tiles = image.reshape(rows, side, cols, side).swapaxes(1, 2).reshape(rows, cols, -1)
    means = tiles.mean(-1)
    dark, bright = np.percentile(means, [5, 95])
    tissue = means > dark + TISSUE_LEVEL * (bright - dark)
    interior = ndimage.binary_erosion(tissue)
    if interior.sum() < FEWEST_TILES or (signal := float(np.median(means[interior]))) <= 0:
        return Measurements()
    air = _air(tiles, tissue)
    noise = np.median(tiles[air].std(-1)) / RAYLEIGH_DEVIATION if air.any() else 0
    ghost = _ghost_level(means, tissue, air)
    return Measurements(
        snr=signal / float(noise) if noise else None,
        ghosting_ratio=None if ghost is None else ghost / signal,
        sharpness=_edge_slope(image, spacing_mm) / signal,
        uniformity=_uniformity(means[interior]),
    )


def _air(tiles: Image, tissue: Mask) -> Mask:
    """Tiles of true background: none if it is masked or the body fills the view."""
    outside: Mask = ~ndimage.binary_dilation(ndimage.binary_fill_holes(tissue))
    air: Mask = outside & ((tiles == tiles.min()).mean(-1) < MASKED_SHARE)
    open_corners = outside[[0, 0, -1, -1], [0, -1, 0, -1]].sum()
    enough = air.sum() >= max(FEWEST_TILES, outside.sum() / 2)
    return air if enough and open_corners >= 2 else np.zeros_like(air)


def _ghost_level(means: Image, tissue: Mask, air: Mask) -> float | None:
    """Ghosts brighten the air in line with the body along one axis, and spare the rest."""
    in_rows, in_cols = tissue.any(1, keepdims=True), tissue.any(0, keepdims=True)
    regions = (in_rows & ~in_cols, in_cols & ~in_rows, ~in_rows & ~in_cols)
    levels = [
        means[air & region].mean() for region in regions if (air & region).sum() >= FEWEST_TILES
    ]
    return float(np.ptp(levels)) if len(levels) > 1 else None


def _edge_slope(image: Image, spacing_mm: tuple[float, ...]) -> float:
    """The change of signal per millimetre at the steepest 2% of the pixels."""
    down, across = np.gradient(image, *spacing_mm)
    return float(np.sqrt(np.percentile(down**2 + across**2, 98)))


def _uniformity(levels: Image) -> float:
    """Integral uniformity, from 0 to 1, with percentiles in place of the extremes."""
    low, high = np.percentile(levels.clip(min=0), [5, 95])
    return float(1 - (high - low) / (high + low))
