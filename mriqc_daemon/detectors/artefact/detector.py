"""Runs the shipped network over a volume."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact import pooling
from mriqc_daemon.detectors.artefact.inspection import MAP_SIDE, Inspection
from mriqc_daemon.detectors.artefact.network import ArtefactNetwork
from mriqc_daemon.detectors.artefact.views import (
    CELL,
    detail_shape,
    detail_view,
    grey_scale,
    layout_view,
)
from mriqc_daemon.detectors.runtime import MODELS, load_weights
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR
from mriqc_daemon.imaging.preprocess import canonical, reorientation
from mriqc_daemon.imaging.volume import Image, Volume

SHIPPED_WEIGHTS = MODELS / "artefact.safetensors"

COARSEST_PIXEL_MM = 2.6
FEWEST_PIXELS = 48
NARROWEST_MM = 48
PIXELS_AT_ONCE = 1 << 19
"""Keeps memory bounded, and the working set in the processor's cache."""


def why_unfit(volume: Volume) -> str | None:
    """A sentence if the network cannot judge an image like this."""
    shape, spacing = volume.voxels.shape[1:], volume.spacing_mm[1:]
    if max(spacing) > COARSEST_PIXEL_MM:
        return f"Pixels of {max(spacing):.1f} mm are too coarse to judge without a baseline."
    if min(shape) < FEWEST_PIXELS or min(np.multiply(shape, spacing)) < NARROWEST_MM:
        return "The image is too small to judge without a baseline."
    return None


@dataclass(frozen=True)
class ArtefactDetector:
    network: ArtefactNetwork
    device: torch.device
    version: str
    """A digest of the weights. A calibration holds only for the weights it was fitted with."""

    @classmethod
    def load(
        cls, path: Path = SHIPPED_WEIGHTS, device: str | torch.device = "cpu"
    ) -> "ArtefactDetector":
        weights = path.read_bytes()
        network = ArtefactNetwork()
        load_weights(network, weights)
        network.freeze()
        version = hashlib.sha256(weights).hexdigest()[:12]
        return cls(network.to(device), torch.device(device), version)

    @torch.inference_mode()
    def inspect(self, volume: Volume) -> Inspection:
        """Looks at every slice of a volume that is not blank."""
        upright = canonical(volume)
        voxels = upright.voxels
        black, signal = grey_scale(voxels)
        shape = detail_shape(voxels.shape, upright.spacing_mm)
        step = max(1, PIXELS_AT_ONCE // max(voxels[0].size, shape[0] * shape[1]))
        parts = [
            self._look(detail_view((voxels[first : first + step] - black) / signal, shape))
            for first in range(0, len(voxels), step)
        ]
        detail, tissue, thumbnails = (torch.cat(part) for part in zip(*parts, strict=True))
        layout = self.network.layout(thumbnails)

        undo = reorientation(volume).undo
        maps = pooling.maps(detail, layout, MAP_SIDE).cpu().numpy()
        evidence = pooling.slice_evidence(detail, layout, tissue).cpu().numpy()
        return Inspection(
            evidence=undo(evidence[:, None, None])[:, 0, 0],
            tissue=undo(tissue.mean(dim=(1, 2), keepdim=True).cpu().numpy())[:, 0, 0],
            maps=np.moveaxis(undo(np.moveaxis(maps, 1, 3)), 3, 1),
        )

    def _look(self, view: Image) -> tuple[Tensor, Tensor, Tensor]:
        images = torch.from_numpy(view).to(self.device)
        tissue = functional.avg_pool2d((images > TISSUE_FLOOR).float(), CELL)
        thumbnails = torch.from_numpy(layout_view(view)).to(self.device)
        return self.network.detail(images), tissue, thumbnails
