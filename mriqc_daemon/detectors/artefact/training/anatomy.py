"""Other patients and contrasts than the library holds. These come before any fault."""

import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from scipy import ndimage
from scipy.special import expit

from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR, log_uniform, tissue_signal
from mriqc_daemon.imaging.volume import Image

CUBIC = Pillow.Resampling.BICUBIC
LEVELS = np.arange(2048) / 256
"""The grey levels that a look-up table covers."""


def smooth_field(rng: Generator, shape: tuple[int, ...], knots: int) -> Image:
    """Random hills of about unit height, `knots` across."""
    coarse = Pillow.fromarray(rng.standard_normal((knots, knots), np.float32))
    return np.asarray(coarse.resize((shape[-1], shape[-2]), CUBIC))


def veins(rng: Generator, shape: tuple[int, ...], fewest: int, most: int) -> Image:
    """Winding lines, as of vessels or streaks of fat, from 0 to 1."""
    field = smooth_field(rng, shape, int(log_uniform(rng, fewest, most)))
    return np.maximum(1 - np.abs(field) * log_uniform(rng, 1.5, 6), 0)


def coordinates(shape: tuple[int, ...]) -> tuple[Image, Image]:
    """Down and to the right, each from -1 to 1 across the field of view."""
    down, right = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape[-2:])
    return down[:, None], right[None, :]


def vary(rng: Generator, slab: Image) -> Image:
    if rng.random() < 0.5:
        slab = _other_contrast(rng, slab)
    for _ in range(rng.choice([0, 1, 2], p=[0.55, 0.35, 0.1])):
        slab = _with_lesion(rng, slab)
    shading = np.exp(rng.uniform(0, 0.22) * smooth_field(rng, slab.shape, 3))
    shaded: Image = slab * shading
    return shaded / np.float32(tissue_signal(shaded) or 1)


def _other_contrast(rng: Generator, slab: Image) -> Image:
    """Tissues change places in brightness; air stays dark."""
    levels = np.array([0, 0.25, 0.6, 0.95, 1.3, 1.8, 2.6, 8])
    if rng.random() < 0.5:
        mapped = np.cumsum([0, *np.diff(levels) * np.exp(rng.normal(0, 0.5, len(levels) - 1))])
    else:
        mapped = np.array([0, 0.25, *rng.uniform(0.6, 1.4, 2), *rng.uniform(0.25, 1.8, 3), 1.5])
    table = ndimage.gaussian_filter1d(np.interp(LEVELS, levels, mapped), 8)
    table[:32] = np.linspace(0, table[32], 32, endpoint=False)
    entries = (slab / LEVELS[1]).astype(np.intp)
    recoloured: Image = table.astype(np.float32).take(entries, mode="clip")
    return recoloured


def _with_lesion(rng: Generator, slab: Image) -> Image:
    """A tumour, oedema or a cavity: an uneven blob that wipes out the structure beneath it."""
    tissue = slab[len(slab) // 2] > TISSUE_FLOOR
    places = np.argwhere(tissue[::4, ::4]) * 4 / tissue.shape * 2 - 1
    if not len(places):
        return slab
    middle = places[rng.integers(len(places), size=2)].mean(axis=0).tolist()
    down, right = coordinates(slab.shape)
    radius = log_uniform(rng, 0.06, 0.45) * float(np.sqrt(tissue.mean()))
    distance = np.hypot(down - middle[0], (right - middle[1]) * rng.uniform(0.7, 1.4)) / radius
    distance += rng.uniform(0.05, 0.3) * smooth_field(rng, slab.shape, int(rng.integers(8, 24)))
    inside = expit((1 - distance) / log_uniform(rng, 0.02, 0.2)) * np.clip(3 * slab, 0, 1)
    texture = 1 + rng.uniform(0, 0.15) * smooth_field(rng, slab.shape, int(rng.integers(10, 60)))
    if rng.random() < 0.5:
        texture += rng.uniform(-0.5, 0.5) * veins(rng, slab.shape, 20, 70)
    bright = rng.random() < (0.65 if radius < 0.2 else 0.85)
    lesion = texture * (rng.uniform(1.1, 2.3) if bright else rng.uniform(0.25, 0.8))
    if rng.random() < 0.3:  # a necrotic core
        lesion *= 1 - rng.uniform(0.3, 0.85) * expit((rng.uniform(0.3, 0.7) - distance) / 0.04)
    mixed: Image = slab + inside * rng.uniform(0.6, 1) * (lesion - slab)
    return mixed
