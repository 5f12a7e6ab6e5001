"""Small generated heads, and the ways of handing them to the product."""

import nibabel as nib
import numpy as np
from scipy import ndimage

from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.verdict import ImageReference, Stack


def axial(voxels, spacing_mm=(5.0, 1.0, 1.0)):
    affine = np.eye(4)
    affine[:3, :3] = np.fliplr(np.eye(3)) * spacing_mm
    return Volume(np.asarray(voxels, np.float32), affine)


def head(seed=0, slices=8, side=128, noise=0.02):
    """A textured ellipsoid of signal 1 with Rician noise. Each seed is another person."""
    rng = np.random.default_rng(seed)
    z, y, x = np.ogrid[-0.5 : 0.5 : slices * 1j, -1 : 1 : side * 1j, -1 : 1 : side * 1j]
    height, width = rng.normal((0.75, 0.6), 0.02)
    radius = np.sqrt(z**2 + (y / height) ** 2 + (x / width) ** 2)
    folds = ndimage.gaussian_filter(rng.normal(size=radius.shape), (0, side / 64, side / 64))
    tissue = (radius < 1) * (1 + 0.15 * np.tanh(2 * folds / folds.std()))
    tissue *= 1 - 0.6 * (np.hypot(y + 0.2, x - 0.1) < 0.15)
    tissue = ndimage.gaussian_filter(tissue, (0, 0.6, 0.6))
    return with_noise(axial(tissue, (5.0, 200 / side, 200 / side)), noise, rng)


def with_noise(volume, sigma, rng):
    real, imaginary = rng.normal(0, sigma, (2, *volume.voxels.shape))
    return Volume(np.hypot(volume.voxels + real, imaginary).astype(np.float32), volume.affine)


def restored(volume, transposed, flipped):
    """The same anatomy, stored another way."""
    voxels, affine = volume.voxels, volume.affine.copy()
    for axis in flipped:
        voxels = np.flip(voxels, axis)
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
        affine[:, axis] *= -1
    if transposed:
        voxels, affine = voxels.swapaxes(1, 2), affine[:, [0, 2, 1, 3]]
    return Volume(voxels, affine)


def scan_of(*volumes, **fields):
    """One stack, whose images are numbered from 1 through all its volumes."""
    slices, rows, cols = volumes[0].voxels.shape
    gap, height, width = volumes[0].spacing_mm
    stack = Stack(rows, cols, slices, len(volumes), (height, width, gap), volumes[0].plane)

    def images(index):
        numbers = range(index * slices + 1, (index + 1) * slices + 1)
        return tuple(ImageReference(f"1.2.{number}", "1.2", None, number) for number in numbers)

    judged = (ScanVolume(0, i, lambda v=volume: v, images(i)) for i, volume in enumerate(volumes))
    return Scan((stack,), tuple(judged), **fields)


def save_nifti(volume, path):
    affine = np.diag([-1, -1, 1, 1]) @ volume.affine[:, [2, 1, 0, 3]]
    nib.save(nib.Nifti1Image(volume.voxels.T, affine), path)
    return path
