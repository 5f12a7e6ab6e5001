"""The two views that the network takes of a slice: its detail near 1 mm, and its whole layout."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from mriqc_daemon.imaging.faults.base import phasor, tissue_signal
from mriqc_daemon.imaging.preprocess import resize
from mriqc_daemon.imaging.volume import Image

FINEST_MM, PIXEL_MM = 0.7, 1.0
CELL = 8
"""Pixels along each side of one cell of a map."""
MIN_SIDE, USUAL_SIDE, MAX_SIDE = 32, 208, 384
LAYOUT_SIDE = 96

TAPER_FROM = 0.38
"""Cycles per pixel. A sharp cut would ring like motion."""
CALM_SHARE = 2 * TAPER_FROM
MIN_STRIPES = 0.03


def grey_scale(voxels: Image) -> tuple[float, float]:
    """The value of no signal, and how far above it tissue lies.

    Black is zero unless the whole image is offset; negative noise or ringing does not move it.
    """
    slices, rows, cols = voxels.shape
    sample = voxels[:: 1 + slices // 40, :: 1 + rows // 100, :: 1 + cols // 100]
    darkest_line = min(sample.mean(axis=1).min(), sample.mean(axis=2).min())
    black = float(min(max(0, sample.min()), darkest_line))
    return black, tissue_signal(sample - black) or 1.0


def detail_shape(shape: tuple[int, ...], spacing_mm: tuple[float, ...]) -> tuple[int, int]:
    """Whole cells near 1 mm.

    They are finer for a small field of view, whose noise and zippers would be averaged away, and
    coarser for a very large one, which bounds the cost.
    A coarse image is never enlarged: that would make it ring, and turn its noise into stripes.
    """
    extent = np.multiply(shape[-2:], spacing_mm[-2:])
    usual_mm = np.clip(extent.max() / USUAL_SIDE, FINEST_MM, PIXEL_MM)
    pixel_mm = max(usual_mm, min(spacing_mm[-2:]), extent.max() / MAX_SIDE)
    rows, cols = np.maximum(CELL * np.round(extent / pixel_mm / CELL + 1e-3), MIN_SIDE)
    return int(rows), int(cols)


def detail_view(stack: Image, shape: tuple[int, int]) -> Image:
    """Resampled in k-space, so that a zero-filled reconstruction looks like its original."""
    spectrum = fft.rfft2(stack, norm="forward")
    rows, cols = (min(old, new) // 2 for old, new in zip(stack.shape[1:], shape, strict=True))
    lines = np.arange(1 - rows, rows)
    window = _taper(lines / (2 * rows))[:, None] * _taper(np.arange(cols) / (2 * cols))
    kept = np.zeros((len(stack), shape[0], shape[1] // 2 + 1), np.complex64)
    kept[:, lines, :cols] = spectrum[:, lines, :cols] * window
    spectrum[:, lines, :cols] *= 1 - window
    view: Image = fft.irfft2(kept, shape, norm="forward")
    for image, lost in zip(view, spectrum, strict=True):
        _restore_stripes(image, lost)
    return view


def layout_view(detail: Image) -> Image:
    return resize(detail, LAYOUT_SIDE, LAYOUT_SIDE)


def without_ringing(detail: Image) -> Image:
    """A small matrix rings so coarsely that the layout view would show it, as if it were motion."""
    if min(detail.shape[1:]) * CALM_SHARE >= LAYOUT_SIDE:
        return detail
    rows, cols = (round(CALM_SHARE * side) for side in detail.shape[1:])
    return resize(detail, rows, cols)


def _taper(frequency: NDArray[np.float64]) -> Image:
    beyond = np.clip((np.abs(frequency) - TAPER_FROM) / (0.5 - TAPER_FROM), 0, 1)
    return (0.5 + 0.5 * np.cos(np.pi * beyond)).astype(np.float32)


def _restore_stripes(image: Image, lost: NDArray[np.complex64]) -> None:
    """A spike's stripes may be too fine for the grid; redraw them, as strong but coarser.

    Anatomy puts next to nothing into any single sample that far out in k-space.
    """
    amplitude = 2 * float(np.abs(lost).max())
    if amplitude > MIN_STRIPES:
        down, right = (phasor(1.3 * np.arange(side)) for side in image.shape)
        image += amplitude * (down[:, None] * right).real
