"""A stack of slices placed in the patient."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.records.verdict import Plane

Image = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Volume:
    voxels: Image
    """Rescaled values, shaped (slices, rows, cols)."""
    affine: NDArray[np.float64]
    """4x4, from a (slice, row, col) index to DICOM patient coordinates (LPS, mm)."""
    unreadable: tuple[int, ...] = ()
    """Slices that could not be decoded. Each holds a copy of the nearest one that could."""

    @property
    def spacing_mm(self) -> tuple[float, float, float]:
        """Between slices, between rows and between columns."""
        slices, rows, cols = np.linalg.norm(self.affine[:3, :3], axis=0)
        return float(slices), float(rows), float(cols)

    @property
    def plane(self) -> Plane:
        return nearest_plane(np.cross(self.affine[:3, 1], self.affine[:3, 2]))


def nearest_plane(normal_lps: NDArray[np.float64]) -> Plane:
    return (Plane.SAGITTAL, Plane.CORONAL, Plane.AXIAL)[int(np.abs(normal_lps).argmax())]
