"""Where references and baselines lie, and the form of a reference's two files.

The worker leaves both in the series' image folder. Once the series is final they are copied to
`references/`, named by its number alone.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.imaging.preprocess import canonical, spread_slices
from mriqc_daemon.imaging.volume import Volume

THUMBNAILS = "thumbnails.npz"
SPECIMEN = "specimen.npz"
"""The thumbnails' slices at full size, in which faults can be simulated."""
UNREADABLE = (OSError, ValueError, KeyError, EOFError, BadZipFile)


@dataclass(frozen=True, eq=False)
class Reduced:
    """A Reference without its patient, and without the need for torch."""

    thumbnails: NDArray[np.float16]
    statistics: NDArray[np.float64] | None
    network: str


@dataclass(frozen=True)
class Folders:
    root: Path
    """The data directory."""

    @property
    def references(self) -> Path:
        return self.root / "references"

    @property
    def baselines(self) -> Path:
        return self.root / "baselines"

    def baseline(self, baseline_id: int) -> Path:
        return self.baselines / str(baseline_id)

    def reference(self, series_id: int, name: str) -> Path:
        return self.references / f"{series_id}.{name}"

    def remove_reference(self, series_id: int) -> None:
        for name in (THUMBNAILS, SPECIMEN):
            self.reference(series_id, name).unlink(missing_ok=True)


def stage(folder: Path, reduced: Reduced, volume: Volume) -> None:
    """A full disk, or a series erased meanwhile, costs the reference and not the verdict."""
    upright = canonical(volume)
    picks = np.unique(spread_slices(len(upright.voxels)))
    voxels = upright.voxels[picks]
    affine = upright.affine * [len(upright.voxels) / len(picks), 1, 1, 1]
    voxels *= 32000 / max(voxels.max(), -voxels.min(), 1e-30)
    statistics = np.empty(0) if reduced.statistics is None else reduced.statistics
    with suppress(OSError):
        np.savez(folder / SPECIMEN, voxels=voxels.astype(np.int16), affine=affine)
        np.savez(
            folder / THUMBNAILS,
            thumbnails=reduced.thumbnails,
            statistics=statistics,
            network=reduced.network,
        )


def unstage(folder: Path) -> None:
    for name in (THUMBNAILS, SPECIMEN):
        (folder / name).unlink(missing_ok=True)


def read_reduced(path: Path) -> Reduced | None:
    """None if the file is gone or damaged."""
    with suppress(*UNREADABLE), path.open("rb") as file:
        arrays = np.load(file)
        statistics = arrays["statistics"]
        return Reduced(
            arrays["thumbnails"], statistics if statistics.size else None, str(arrays["network"])
        )
    return None


def read_specimen(path: Path) -> Volume | None:
    """None if the file is gone or damaged."""
    with suppress(*UNREADABLE), path.open("rb") as file:
        arrays = np.load(file)
        return Volume(arrays["voxels"].astype(np.float32), arrays["affine"])
    return None
