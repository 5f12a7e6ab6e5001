"""The one preprocessing that training and scoring share."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.verdict import Plane

SIDE = 128
SLICES = 8

BLACK_PERCENTILE = 0.1
WHITE_PERCENTILE = 99.0

# Where the slice, row and column indices point (LPS) when a radiologist views the plane.
DISPLAY_AXES = {
    Plane.AXIAL: np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0]]),
    Plane.CORONAL: np.array([[0, 1, 0], [0, 0, -1], [1, 0, 0]]),
    Plane.SAGITTAL: np.array([[-1, 0, 0], [0, 0, -1], [0, 1, 0]]),
}

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Reorientation:
    """Turns (slices, rows, cols) arrays of any size. Both ways give views, not copies."""

    transposed: bool
    """Whether rows and columns change places, which happens before the flips."""
    flipped: tuple[int, ...]
    """The axes to reverse."""

    def apply(self, stack: NDArray[Scalar]) -> NDArray[Scalar]:
        return np.flip(stack.swapaxes(1, 2) if self.transposed else stack, self.flipped)

    def undo(self, stack: NDArray[Scalar]) -> NDArray[Scalar]:
        stack = np.flip(stack, self.flipped)
        return stack.swapaxes(1, 2) if self.transposed else stack


def reorientation(volume: Volume) -> Reorientation:
    """What brings a volume to the radiological view of the plane it was acquired in."""
    directions = volume.affine[:3, :3] / volume.spacing_mm
    agreement = DISPLAY_AXES[volume.plane] @ directions
    transposed = bool(
        abs(agreement[1, 2] * agreement[2, 1]) > abs(agreement[1, 1] * agreement[2, 2])
    )
    along = agreement[:, [0, 2, 1]].diagonal() if transposed else agreement.diagonal()
    return Reorientation(transposed, tuple(np.flatnonzero(along < 0).tolist()))


def canonical(volume: Volume) -> Volume:
    """The same anatomy in the same place, stored in the radiological view of its plane."""
    turn = reorientation(volume)
    voxels = turn.apply(volume.voxels)
    affine = volume.affine[:, [0, 2, 1, 3] if turn.transposed else [0, 1, 2, 3]]
    for axis in turn.flipped:
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
        affine[:, axis] *= -1
    return Volume(voxels, affine)


def spread_slices(available: int, wanted: int = SLICES) -> NDArray[np.intp]:
    """Indices at fixed fractions of a stack, repeated if it is short."""
    return (2 * np.arange(wanted) + 1) * available // (2 * wanted)


def resize(stack: Image, rows: int, cols: int) -> Image:
    """Each slice resampled; Pillow widens its filter when shrinking, so nothing aliases."""
    images = (Pillow.fromarray(np.ascontiguousarray(image)) for image in stack)
    return np.array([image.resize((cols, rows), Pillow.Resampling.BILINEAR) for image in images])


def thumbnail(volume: Volume, side: int = SIDE) -> Image:
    """What TFC and ICOCC see: (8, side, side), from 0 to 1, whatever the storage was."""
    voxels = canonical(volume).voxels
    stack = voxels[spread_slices(len(voxels))]
    # Black is read before shrinking, which would average the noise floor into an offset.
    stride = max(1, min(stack.shape[1:]) // side)
    black = np.percentile(stack[:, ::stride, ::stride], BLACK_PERCENTILE)
    small = resize(stack - black, side, side)
    white = np.percentile(small, WHITE_PERCENTILE)
    return np.clip(small / white, 0, 1) if white > 0 else np.zeros_like(small)
