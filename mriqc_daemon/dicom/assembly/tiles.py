"""Images that hold a whole stack side by side: Siemens mosaics and UIH grids."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.dicom.assembly import vendors
from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.assembly.pixels import PixelData
from mriqc_daemon.dicom.elements import UIH_TILE_SEQUENCE
from mriqc_daemon.records.errors import UserError

_MAX_TILES_ACROSS = 32


class Tile(NamedTuple):
    top: int
    left: int
    rows: int
    cols: int
    position: tuple[float, ...]


def tiles_of(header: Header, pixels: PixelData) -> list[tuple[Tile, Header]]:
    """Each tile with the header that describes it; empty if the image is a plain one."""
    if pixels.frames > 1:
        return []
    if items := header.sequences.get(UIH_TILE_SEQUENCE):
        headers = [header.overlaid(item) for item in items[: _MAX_TILES_ACROSS**2]]
        across = math.ceil(math.sqrt(len(items)))
        positions = [own.numbers("ImagePositionPatient") for own in headers]
        tiles = _cut(pixels, math.ceil(len(items) / across), across, positions)
        return list(zip(tiles, headers, strict=True))
    if "MOSAIC" in header.codes("ImageType") or _stated_tiles(header) > 1:
        return [(tile, header) for tile in _mosaic(vendors.with_siemens_creators(header), pixels)]
    return []


def _stated_tiles(header: Header) -> int:
    return header.integer(vendors.SIEMENS_MOSAIC_TILES) or int(
        sum(vendors.csa_numbers(header, b"NumberOfImagesInMosaic", 1))
    )


def _cut(
    pixels: PixelData, down: int, across: int, positions: list[tuple[float, ...]]
) -> list[Tile]:
    rows, cols = pixels.rows // down, pixels.cols // across
    if not (rows and cols):
        raise UserError("A tiled image is too small for the slices that its header names.")
    return [
        Tile(index // across * rows, index % across * cols, rows, cols, position)
        for index, position in enumerate(positions)
    ]


def _mosaic(header: Header, pixels: PixelData) -> list[Tile]:
    """The header places the whole mosaic, as if it were one slice centred on the first tile."""
    count = _stated_tiles(header) or vendors.siemens_slices(header) or 0
    if not 0 < count <= _MAX_TILES_ACROSS**2:
        count = _count_tiles(header, pixels)
    across = math.ceil(math.sqrt(count))
    corner = header.numbers("ImagePositionPatient")
    cosines = header.numbers("ImageOrientationPatient")
    spacing = header.numbers("PixelSpacing")
    pitch = header.number("SpacingBetweenSlices") or header.number("SliceThickness")
    if (len(corner), len(cosines), len(spacing)) != (3, 6, 2) or not pitch:
        return _cut(pixels, across, across, [()] * count)
    along_row, along_column = np.reshape(cosines, (2, 3))
    extent = along_row * pixels.cols * spacing[1] + along_column * pixels.rows * spacing[0]
    first = np.add(corner, extent * (1 - 1 / across) / 2)
    step = abs(pitch) * _slice_direction(header, np.cross(along_row, along_column))
    positions = first + np.outer(np.arange(count), step)
    return _cut(pixels, across, across, list(map(tuple, positions.tolist())))


def _slice_direction(header: Header, normal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Unless told otherwise, Siemens tiles run to the left, the back or the head."""
    if any(stated := vendors.csa_numbers(header, b"SliceNormalVector", 3)):
        return -normal if np.dot(normal, stated) < 0 else normal
    axis = int(np.abs(normal).argmax())
    numbering = b"sSliceArray.ucImageNumb" + (b"Sag", b"Cor", b"Tra")[axis]
    is_reversed = vendors.siemens_setting(header, numbering) == 1
    return -normal if (normal[axis] < 0) != is_reversed else normal


def _count_tiles(header: Header, pixels: PixelData) -> int:
    """For a mosaic that lost its private attributes: the tiles up to the last that is not empty."""
    matrix = header.numbers("AcquisitionMatrix")
    if len(matrix) == 4 and any(matrix[:2]):
        across = round(pixels.cols / matrix[0] if matrix[0] else pixels.rows / matrix[1])
        fits = 0 < across <= _MAX_TILES_ACROSS and pixels.rows % across == pixels.cols % across == 0
        if fits and not pixels.colour:
            for _, stored in pixels.decode([0]):
                grid = stored.reshape(across, pixels.rows // across, across, -1)
                used = np.flatnonzero(grid.any(axis=(1, 3)))
                count = int(used[-1]) + 1 if used.size else across**2
                return max(count, (across - 1) ** 2 + 1)
    raise UserError("A mosaic does not say how many slices it holds; was it anonymised?")
