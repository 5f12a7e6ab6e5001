"""What scanners and archives do to any image, good or bad, so that none of it is a shortcut.

Each function treats every version of one slice alike: they lie along the first axis, the
faultless one first.
"""

import io

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image as Pillow
from scipy import fft, ndimage

from mriqc_daemon.detectors.artefact.training.anatomy import coordinates, smooth_field
from mriqc_daemon.imaging.faults.base import (
    TISSUE_FLOOR,
    along,
    complex_noise,
    in_plane_axis,
    log_uniform,
    magnitude,
    tissue_extent,
)
from mriqc_daemon.imaging.volume import Image


def with_noise(rng: Generator, versions: Image) -> Image:
    if rng.random() < 0.3:
        return versions
    sigma = log_uniform(rng, 0.008, 0.075) * np.exp(0.25 * smooth_field(rng, versions.shape, 3))
    noise = sigma * complex_noise(rng, versions.shape[1:])
    floor = sigma * rng.uniform(0, 2.5) * (rng.random() < 0.3)  # many coils, root sum of squares
    return magnitude(np.sqrt((versions + noise.real) ** 2 + noise.imag**2 + floor**2))


def reconstructed(rng: Generator, versions: Image) -> Image:
    """A coarser acquisition that is zero-filled and rings, or a filter to smooth or sharpen."""
    down = np.abs(fft.fftfreq(versions.shape[1]))[:, None].astype(np.float32)
    right = fft.rfftfreq(versions.shape[2]).astype(np.float32)
    form = rng.random()
    if form < 0.35:
        return versions
    if form < 0.65:
        limit, edge = log_uniform(rng, 0.15, 0.5), log_uniform(rng, 0.002, 0.15)
        squeeze = log_uniform(rng, 0.67, 1.5)
        response = np.clip((limit - np.maximum(down * squeeze, right / squeeze)) / edge + 0.5, 0, 1)
    elif form < 0.87:
        response = np.exp(-2 * (np.pi * rng.uniform(0.3, 1.2)) ** 2 * (down**2 + right**2))
    else:
        response = 1 + rng.uniform(0.2, 0.9) * (1 - np.exp(-30 * (down**2 + right**2)))
    return magnitude(fft.irfft2(fft.rfft2(versions) * response, versions.shape[1:]))


def turned(rng: Generator, versions: Image, degrees: float) -> Image:
    """Reformatted or registered, which leaves empty corners."""
    angle = rng.uniform(-degrees, degrees)
    method = Pillow.Resampling.BILINEAR if rng.random() < 0.6 else Pillow.Resampling.BICUBIC
    return np.array([Pillow.fromarray(image).rotate(angle, method) for image in versions])


def masked(rng: Generator, versions: Image) -> Image:
    """The background removed, by an outline or by a threshold."""
    form = rng.random()
    if form < 0.16:
        smooth = ndimage.uniform_filter(versions[0], int(rng.integers(3, 12))) > TISSUE_FLOOR * 0.7
        return np.where(_hull(smooth), versions, 0)
    if form < 0.22:
        return np.where(versions > rng.uniform(0.03, 0.2), versions, 0)
    if form < 0.34:
        return magnitude(np.maximum(versions - np.float32(rng.uniform(0.01, 0.15)), 0))
    return versions


def trimmed(rng: Generator, versions: Image) -> Image:
    """Part of the field of view zeroed: padding, distortion correction or a defacing cut."""
    down, right = coordinates(versions.shape)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    out = float(np.cos(angle)) * down + float(np.sin(angle)) * right
    if rng.random() < 0.25:
        out = np.hypot(down, right)
    tissue = out[versions[0] > TISSUE_FLOOR]
    if not tissue.size:
        return versions
    border = np.quantile(tissue[::7], rng.uniform(0.93, 1)) + rng.uniform(0, 0.1)
    return np.where(out < border, versions, 0)


def narrowed(rng: Generator, versions: Image) -> Image:
    """A rectangular field of view that just holds the anatomy, padded with zeros."""
    axis = in_plane_axis(rng)
    first, stop = np.add(tissue_extent(versions[:1], axis), rng.integers(-3, 9, 2) * (-1, 1))
    lines = along(np.arange(versions.shape[axis]), axis)
    return np.where((first <= lines) & (lines < stop), versions, 0)


def stored(rng: Generator, versions: Image, jpeg_share: float) -> Image:
    """Windowed, and perhaps cut to 8 bits or compressed."""
    versions = np.maximum(versions, 0) ** np.float32(np.exp(rng.normal(0, 0.13)))
    if rng.random() < 0.45:
        step = np.float32(log_uniform(rng, 1.4, 6) / 255)
        grey = np.minimum(versions / step + 0.5, 255).astype(np.uint8)
        if rng.random() < jpeg_share:
            quality = int(rng.integers(60, 96))
            grey = np.stack([_through_jpeg(image, quality) for image in grey])
        versions = grey * step
    return versions * np.float32(np.exp(rng.normal(0, 0.13)))


def _hull(tissue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Everything with tissue on all four sides."""
    inside = np.ones_like(tissue)
    for axis in (0, 1):
        inside &= np.maximum.accumulate(tissue, axis)
        inside &= np.flip(np.maximum.accumulate(np.flip(tissue, axis), axis), axis)
    return inside


def _through_jpeg(grey: Image, quality: int) -> Image:
    file = io.BytesIO()
    Pillow.fromarray(grey).save(file, "JPEG", quality=quality)
    return np.asarray(Pillow.open(file))
