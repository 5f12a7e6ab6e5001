"""The good images to learn from."""

import csv
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from mriqc_daemon.detectors.artefact.views import detail_shape, detail_view
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR, tissue_signal
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.volume import Image

FINEST_MM = 0.75
COARSE_MM = 1.5
MIN_TISSUE_SHARE = 0.02

PIXEL_MM_BY_SOURCE = {"baghdad_ms": 0.47, "mendeley_lumbar": 0.69, "sunnybrook": 1.3}
"""Estimates for the sources whose headers hold a placeholder."""


@dataclass(frozen=True, eq=False)
class Stack:
    voxels: Image
    """Tissue is about 1."""
    pixel_mm: float
    gap_mm: float
    head: bool


@dataclass(frozen=True)
class Library:
    sources: dict[str, list[Stack]]

    @classmethod
    def read(cls, folder: Path, hold_out: Collection[str] = ()) -> "Library":
        """`folder` has a subfolder for each source, and an index.csv with `file` and `anatomy`."""
        sources = defaultdict(list)
        with (folder / "index.csv").open(newline="") as index:
            for row in csv.DictReader(index):
                source = Path(row["file"]).parts[0]
                if source not in hold_out:
                    head = row["anatomy"] == "brain"
                    sources[source].append(_read_stack(folder / row["file"], source, head))
        return cls(dict(sources))

    def pick(self, rng: Generator, coarse_weight: float) -> Stack:
        """Large sources count for more, but not in proportion, and heads for more than bodies."""
        weights = np.array(
            [
                min(sum(len(stack.voxels) for stack in stacks), 150) ** 0.5
                * (1.5 if stacks[0].head else 1)
                * (coarse_weight if stacks[0].pixel_mm > COARSE_MM else 1)
                for stacks in self.sources.values()
            ]
        )
        stacks = list(self.sources.values())[rng.choice(len(weights), p=weights / weights.sum())]
        return stacks[rng.integers(len(stacks))]


def _read_stack(path: Path, source: str, head: bool) -> Stack:
    volume = read_nifti(path).volumes[0].load()
    gap_mm, pixel_mm, _ = volume.spacing_mm
    pixel_mm = PIXEL_MM_BY_SOURCE.get(source, pixel_mm)
    voxels = volume.voxels / np.float32(tissue_signal(volume.voxels))
    if pixel_mm < FINEST_MM:
        shape = detail_shape(voxels.shape, (pixel_mm / FINEST_MM,) * 2)
        pixel_mm *= voxels.shape[1] / shape[0]
        voxels = np.abs(detail_view(voxels, shape))
    filled = (voxels > TISSUE_FLOOR).mean(axis=(1, 2)) > MIN_TISSUE_SHARE
    return Stack(voxels[filled], pixel_mm, gap_mm, head)
