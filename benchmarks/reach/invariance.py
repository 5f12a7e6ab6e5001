"""Whether a verdict survives a change of matrix, slice count, bit depth or masking."""

from functools import partial
from itertools import cycle

import numpy as np
from scipy import fft, ndimage
from skimage.filters import threshold_otsu

from benchmarks.other_faults import FAULTS, spoil
from benchmarks.reach.bench import flagged, scores
from mriqc_daemon.imaging.preprocess import spread_slices
from mriqc_daemon.imaging.volume import Volume


def with_matrix(volume, _original, side):
    """Zero-filled or truncated in k-space, as a scanner would."""
    kspace = fft.fftshift(fft.fft2(volume.voxels, norm="forward"), axes=(1, 2))
    margin = (side - kspace.shape[1]) // 2
    if margin < 0:
        kspace = kspace[:, -margin:margin, -margin:margin]
    else:
        kspace = np.pad(kspace, [(0, 0), (margin, margin), (margin, margin)])
    voxels = np.abs(fft.ifft2(fft.ifftshift(kspace, axes=(1, 2)), norm="forward"))
    shrink = volume.voxels.shape[1] / side
    return Volume(voxels, volume.affine * (1, shrink, shrink, 1))


def with_slices(volume, _original, count):
    picks = spread_slices(len(volume.voxels), count)
    return Volume(volume.voxels[picks], volume.affine * (len(volume.voxels) / count, 1, 1, 1))


def interpolated(volume, _original, count):
    stretch = count / len(volume.voxels)
    places = np.linspace(0, len(volume.voxels) - 1, count, dtype=np.float32)
    below = np.minimum(places.astype(int), len(volume.voxels) - 2)
    share = (places - below).astype(np.float32)[:, None, None]
    voxels = (1 - share) * volume.voxels[below] + share * volume.voxels[below + 1]
    return Volume(voxels, volume.affine / (stretch, 1, 1, 1))


def sixteen_bit(volume, _original):
    return Volume(np.round(volume.voxels * (65535 / volume.voxels.max())), volume.affine)


def masked(volume, original):
    """Zero outside the patient's outline."""
    tissue = original.voxels > threshold_otsu(original.voxels) / 2
    outlines = [
        ndimage.binary_fill_holes(
            ndimage.binary_dilation(ndimage.binary_opening(each), iterations=4)
        )
        for each in tissue
    ]
    return Volume(volume.voxels * np.array(outlines), volume.affine)


CHANGES = {
    "9 slices": partial(with_slices, count=9),
    "200 slices, repeated": partial(with_slices, count=200),
    "200 slices, interpolated": partial(interpolated, count=200),
    "128 matrix": partial(with_matrix, side=128),
    "512 matrix": partial(with_matrix, side=512),
    "1024 matrix": partial(with_matrix, side=1024),
    "16 bits": sixteen_bit,
    "Masked background": masked,
}


def invariance(bench):
    """Seven FLAIR stacks, each as it is and with one plain fault."""
    rng, originals = np.random.default_rng(5), [case.volume for case in bench.flair[1::8]]
    spoilt = [spoil(v, kind, 1, rng) for v, kind in zip(originals, cycle(FAULTS))]
    pairs = list(zip(originals + spoilt, originals * 2, strict=True))
    before = [bench.verdict(volume) for volume, _ in pairs]
    for title, change in CHANGES.items():
        after = [bench.verdict(change(*pair)) for pair in pairs]
        good, bad = np.split(flagged(after) == flagged(before), 2)
        drift = np.median(np.abs(scores(after) - scores(before))[: len(good)])
        figure = f"{good.sum()} and {bad.sum()} of {len(good)}; {drift:.2f}"
        yield f"{title}: same verdict as it is, and spoilt; median change of score", figure
