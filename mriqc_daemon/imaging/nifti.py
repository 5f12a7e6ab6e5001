"""NIfTI files as scans."""

import math
import zlib
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from mriqc_daemon.imaging.scan import Scan, ScanVolume, spread_sample
from mriqc_daemon.imaging.volume import Volume, nearest_plane
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Stack

MAX_VOLUME_VOXELS = 1 << 29
MAX_FILE_VOXELS = 1 << 32

# NIfTI does not name its sequence, but many coarse volumes mean functional or diffusion imaging.
ECHO_PLANAR_VOLUMES = 7
ECHO_PLANAR_PIXEL_MM = 1.5
ECHO_PLANAR = "A long series of coarse volumes, such as EPI or diffusion, needs its own baseline."

MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
READ_ERRORS = (ImageFileError, HeaderDataError, OSError, EOFError, ValueError, zlib.error)

Matrix = NDArray[np.float64]


def read_nifti(path: Path) -> Scan:
    """A 2-D, 3-D or 4-D file. Only the header is read until a volume is loaded."""
    image = _open(path)
    shape = (*image.shape, 1)[:3]
    count = math.prod(image.shape[3:])
    affine = _affine_lps(image)
    normal = _slice_axis(shape, np.linalg.norm(affine[:3, :3], axis=0))
    cols, rows = (axis for axis in range(3) if axis != normal)
    axes = (normal, rows, cols)
    affine = affine[:, [*axes, 3]]

    gap, height, width = np.linalg.norm(affine[:3, :3], axis=0).round(4).tolist()
    spacing = (height, width, gap if shape[normal] > 1 else None)
    plane = nearest_plane(np.cross(affine[:3, 1], affine[:3, 2]))
    echo_planar = count >= ECHO_PLANAR_VOLUMES and min(height, width) >= ECHO_PLANAR_PIXEL_MM
    return Scan(
        stacks=(Stack(shape[rows], shape[cols], shape[normal], count, spacing, plane),),
        volumes=tuple(
            ScanVolume(0, index, partial(_load, image, index, axes, affine))
            for index in spread_sample(range(count))
        ),
        needs_baseline=ECHO_PLANAR if echo_planar else None,
    )


def _open(path: Path) -> nib.Nifti1Image:
    if not path.is_file():
        raise UserError("There is no such file.")
    try:
        # An open file lets the volumes of a compressed series be read in one pass.
        image = nib.load(path, mmap=False, keep_file_open=True)
    except PermissionError as error:
        raise UserError("Permission to read the file was denied.") from error
    except READ_ERRORS as error:
        raise UserError("The file is not a NIfTI image, or its header is damaged.") from error
    if not isinstance(image, nib.Nifti1Image):
        raise UserError("The file is not a NIfTI image.")
    if len(image.shape) < 2 or min(image.shape) < 1:
        raise UserError(f"The NIfTI file holds no image: its shape is {image.shape}.")
    if image.get_data_dtype().kind not in "iufc":
        raise UserError("The NIfTI file holds colour, not MR signal.")
    if math.prod(image.shape[:3]) > MAX_VOLUME_VOXELS or math.prod(image.shape) > MAX_FILE_VOXELS:
        raise UserError(
            f"The NIfTI file is too large at {image.shape}: the limits are "
            f"{MAX_VOLUME_VOXELS:,} voxels a volume and {MAX_FILE_VOXELS:,} in all."
        )
    return image


def _affine_lps(image: nib.Nifti1Image) -> Matrix:
    affine: Matrix = RAS_TO_LPS @ image.affine
    affine[:3] *= MILLIMETRES_BY_UNIT_CODE.get(int(image.header["xyzt_units"]) % 8, 1.0)
    if not affine[:3, 2].any():  # writers of single slices often leave the third axis empty
        affine[:3, 2] = np.cross(affine[:3, 0], affine[:3, 1])
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise UserError("The NIfTI file's orientation matrix is invalid.")
    return affine


def _slice_axis(shape: tuple[int, ...], spacing: Matrix) -> int:
    """The axis along which slices were acquired, which converters often move from last place."""
    shortest = 2 - int(np.argmin(shape[::-1]))
    if shape[shortest] == 1:
        return shortest
    finest, middle, coarsest = np.sort(spacing)
    if coarsest > 1.05 * middle:
        return int(spacing.argmax())
    if middle > 1.05 * finest:  # pixels are square, so the odd one out is the slice spacing
        return int(spacing.argmin())
    return 2 if shape[0] == shape[1] else shortest


def _load(image: nib.Nifti1Image, index: int, axes: tuple[int, int, int], affine: Matrix) -> Volume:
    position = np.unravel_index(index, image.shape[3:], order="F") if image.ndim > 3 else ()
    try:
        stored = np.atleast_3d(image.dataobj[(..., *position)])
    except READ_ERRORS as error:
        raise UserError("The NIfTI file is cut short or damaged.") from error
    if np.iscomplexobj(stored):
        stored = np.abs(stored)
    with np.errstate(over="ignore"):
        voxels = stored.transpose(axes).astype(np.float32, order="C")
    if stored.dtype.kind == "f":
        voxels[~np.isfinite(voxels)] = 0  # masking tools write NaN outside the mask
    return Volume(voxels, affine)
