"""Faults from a simulator other than the one that trained the network.

TorchIO makes motion, ghosts, noise and spikes. It has no zipper, wrap-around or signal loss, so
those are a few plain lines here that share no code with the product. Severity 1 is "plain".
"""

from collections.abc import Sequence

import numpy as np
import torch
import torchio
from numpy.random import Generator
from skimage.filters import threshold_otsu

from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.verdict import FindingKind as Kind


def spoil(
    volume: Volume, kind: Kind, severity: float, rng: Generator, slices: Sequence[int] = ()
) -> Volume:
    """The fault in `slices`, or everywhere, along either in-plane direction."""
    voxels = volume.voxels
    level = voxels[voxels > threshold_otsu(voxels[:, ::2, ::2])].mean()
    order = (0, 1, 2) if rng.random() < 0.5 else (0, 2, 1)
    spacing = np.take(volume.spacing_mm, order)
    spoilt = FAULTS[kind](voxels.transpose(order) / level, spacing, severity, rng)
    chosen = list(slices) or slice(None)
    result = voxels.copy()
    result[chosen] = level * np.abs(spoilt).transpose(order)[chosen]
    return Volume(result, volume.affine)


def _torchio(transform: torchio.Transform, stack: Image, spacing: np.ndarray) -> Image:
    tensor = torch.from_numpy(np.ascontiguousarray(stack))[None]
    return transform(torchio.ScalarImage(tensor=tensor, affine=np.diag([*spacing, 1]))).numpy()[0]


def motion(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    """Two moves of 2 to 4 degrees and millimetres, which leave a third of k-space out of place."""
    degrees, shifts = severity * rng.uniform(2, 4, (2, 2, 3)) * rng.choice([-1, 1], (2, 2, 3))
    first = rng.uniform(0.08, 0.14)
    times = np.array([first, first + 0.33] if rng.random() < 0.5 else [0.67 - first, 1 - first])
    return _torchio(torchio.Motion(degrees, shifts, times, "linear"), stack, spacing)


def ghosting(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    """Weakening every nth line by a share s makes ghosts of strength s / n."""
    period = int(rng.integers(2, 5))
    return _torchio(torchio.Ghosting(period, 2, 0.25 * severity * period, None), stack, spacing)


def noise(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    return _torchio(torchio.Noise(0, 0.3 * severity, int(rng.integers(2**31))), stack, spacing)


def spike(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    """TorchIO's intensity is relative to the centre of k-space, which is the image's mean."""
    intensity = float(0.25 * severity / stack.mean())
    return _torchio(torchio.Spike(rng.random((1, 3)), intensity), stack, spacing)


def zipper(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    first = int(stack.shape[1] * rng.uniform(0.2, 0.8))
    spoilt = stack.copy()
    band = spoilt[:, first : first + max(1, round(rng.uniform(1, 3) / spacing[1]))]
    band += 0.25 * severity * np.sqrt(2) * rng.standard_normal(band.shape)
    return spoilt


def wrap_around(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    """Rolled until a fifth of the anatomy crosses the edge, or with that fifth folded on top."""
    rows = np.flatnonzero((stack > 0.5).mean(axis=(0, 2)) > 0.02)
    first, stop = rows[0], rows[-1] + 1
    fold = round(0.2 * severity * (stop - first))
    if rng.random() < 0.5:
        return np.roll(stack, -(first + fold), axis=1)
    top, bottom = first + fold // 2, stop - fold // 2
    folded = np.zeros_like(stack)
    for row in range(stack.shape[1]):
        folded[:, top + (row - top) % (bottom - top)] += stack[:, row]
    return folded


def signal_loss(stack: Image, spacing: np.ndarray, severity: float, rng: Generator) -> Image:
    """The fifth of the tissue that is nearest to some point in it fades to a tenth."""
    tissue = np.argwhere(stack > 0.5)[:, 1:]
    down, right = np.indices(stack.shape[1:]) - tissue[rng.integers(len(tissue))][:, None, None]
    distance = np.hypot(down, right)
    radius = np.quantile(distance[tuple(tissue.T)], 0.2 * severity)
    return stack * np.interp(distance / radius, [0.8, 1.2], [0.1, 1])


FAULTS = {
    Kind.MOTION: motion,
    Kind.GHOSTING: ghosting,
    Kind.NOISE: noise,
    Kind.SPIKE: spike,
    Kind.ZIPPER: zipper,
    Kind.WRAP_AROUND: wrap_around,
    Kind.SIGNAL_LOSS: signal_loss,
}
