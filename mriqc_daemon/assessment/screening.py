"""What can be said of a volume without a model."""

import numpy as np
from scipy import ndimage

from mriqc_daemon.imaging.volume import Image, Volume

SMALLEST_SIDE = 32


def is_tiny(volume: Volume) -> bool:
    return any(side < SMALLEST_SIDE for side in volume.voxels.shape[1:])


def is_blank(thumbnail: Image) -> bool:
    return not thumbnail.any()


def blank_slices(volume: Volume) -> tuple[int, ...]:
    """Flat slices that cut the anatomy off.

    Masking and padding also leave flat slices, but where the body has tapered away, or only a few
    at the ends of the stack.
    """
    stride = max(1, min(volume.voxels.shape[1:]) // 64)
    sample = volume.voxels[:, ::stride, ::stride]
    contrast = sample.std(axis=(1, 2))
    runs, _ = ndimage.label(np.ptp(sample, axis=(1, 2)) == 0)
    blank: list[int] = []
    for (run,) in ndimage.find_objects(runs):
        neighbours = [i for i in (run.start - 1, run.stop) if 0 <= i < len(sample)]
        abrupt = any(contrast[i] > contrast.max() / 2 for i in neighbours)
        if abrupt and (len(neighbours) == 2 or 3 * (run.stop - run.start) >= len(sample)):
            blank += range(run.start, run.stop)
    return tuple(blank)
