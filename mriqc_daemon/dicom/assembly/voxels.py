"""Decodes the slices of one volume."""

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.dicom.assembly.stacks import Slices, grouped, slice_normal
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.errors import UserError


def load_volume(frames: Slices) -> Volume:
    """A slice that cannot be decoded is named in the volume, and its neighbour stands in."""
    voxels = np.empty((len(frames), *frames[0].shape), np.float32)
    unread = {frame: index for index, frame in enumerate(frames)}
    for pixels, held in grouped(frames, lambda frame: frame.instance.pixels).items():
        wanted = grouped(held, lambda frame: frame.index)
        for index, stored in pixels.decode(wanted):
            for frame in wanted[index]:
                top, left = frame.tile[:2] if frame.tile else (0, 0)
                target = voxels[unread.pop(frame)]
                area = stored[top : top + target.shape[0], left : left + target.shape[1]]
                if frame.intercept:  # in 64 bits, since the two terms may nearly cancel
                    target[:] = area * frame.slope + frame.intercept
                else:
                    np.multiply(area, frame.slope, out=target, dtype=np.float32)
    readable = np.setdiff1d(np.arange(len(frames)), list(unread.values()))
    if not readable.size:
        raise UserError("The pixel data is corrupt and could not be decoded.")
    if inverted := [index for index in readable if frames[index].instance.pixels.inverted]:
        voxels[inverted] = voxels[inverted].max() - voxels[inverted]  # so that air is near zero
    for index in unread.values():
        voxels[index] = voxels[readable[np.abs(readable - index).argmin()]]
    return Volume(voxels, affine_of(frames), unreadable=tuple(unread.values()))


def affine_of(frames: Slices) -> NDArray[np.float64]:
    """With the usual step between slices, which is not along their normal in a sheared stack."""
    first = frames[0]
    normal = slice_normal(first)
    steps = np.diff([frame.position for frame in frames], axis=0)
    affine = np.eye(4)
    if len(steps):
        usual = steps[np.argsort(steps @ normal)[(len(steps) - 1) // 2]]
        # Their mean, because positions are rounded and the error would add up along the stack.
        alike = np.linalg.norm(steps - usual, axis=1) <= 0.05 * np.linalg.norm(usual)
        affine[:3, 0] = steps[alike].mean(axis=0)
    else:
        affine[:3, 0] = normal * (first.pitch or 1.0)
    affine[:3, 1] = np.multiply(first.orientation[3:], first.spacing[0])
    affine[:3, 2] = np.multiply(first.orientation[:3], first.spacing[1])
    affine[:3, 3] = first.position
    return affine
