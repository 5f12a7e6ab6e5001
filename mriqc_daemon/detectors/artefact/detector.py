"""Runs the shipped network over a volume."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import fft
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact.cues import CUES, head_likeness
from mriqc_daemon.detectors.artefact.inspection import Inspection
from mriqc_daemon.detectors.artefact.network import DETAIL_KINDS, LAYOUT_KINDS, ArtefactNetwork
from mriqc_daemon.detectors.artefact.views import (
    CELL,
    detail_shape,
    detail_view,
    grey_scale,
    layout_view,
    without_ringing,
)
from mriqc_daemon.detectors.batching import infer
from mriqc_daemon.detectors.runtime import MODELS, load_weights
from mriqc_daemon.imaging.faults.base import TISSUE_FLOOR
from mriqc_daemon.imaging.preprocess import canonical, reorientation
from mriqc_daemon.imaging.volume import Image, Volume

SHIPPED_WEIGHTS = MODELS / "artefact.safetensors"

COARSEST_PIXEL_MM = 2.5
"""It learnt from nothing much coarser than 2 mm."""
FEWEST_PIXELS = 48
NARROWEST_MM = 48
MAP_SIDE = 32
PIXELS_AT_ONCE = {"cpu": 1 << 19, "cuda": 1 << 23}
"""Keeps memory bounded, and on a CPU the working set in its cache."""
THUMBNAILS_AT_ONCE = 64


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
        with fft.set_workers(torch.get_num_threads()):
            parts = map(self._look, self._views(canonical(volume)))
            detail, tissue, thumbnails = _joined(parts, len(volume.voxels))
        batches = thumbnails.split(THUMBNAILS_AT_ONCE)
        layout = torch.cat([infer(self.network.layout, batch) for batch in batches])
        evidence, maps = read_cues(detail, layout, tissue)

        undo = reorientation(volume).undo
        return Inspection(
            evidence=undo(evidence.cpu().numpy()[:, None, None])[:, 0, 0],
            tissue=undo(tissue.mean(dim=(1, 2), keepdim=True).cpu().numpy())[:, 0, 0],
            maps=np.moveaxis(undo(np.moveaxis(maps.cpu().numpy(), 1, 3)), 3, 1),
        )

    def _views(self, volume: Volume) -> Iterator[Image]:
        voxels = volume.voxels
        black, signal = grey_scale(voxels)
        shape = detail_shape(voxels.shape, volume.spacing_mm)
        step = max(1, PIXELS_AT_ONCE[self.device.type] // max(voxels[0].size, math.prod(shape)))
        for first in range(0, len(voxels), step):
            yield detail_view((voxels[first : first + step] - black) / signal, shape)

    def _look(self, view: Image) -> tuple[Tensor, Tensor, Tensor]:
        images = torch.from_numpy(view).to(self.device)
        tissue = functional.avg_pool2d((images > TISSUE_FLOOR).float(), CELL)
        thumbnails = torch.from_numpy(layout_view(without_ringing(view))).to(self.device)
        return infer(self.network.detail, images), tissue, thumbnails


def _joined(parts: Iterator[tuple[Tensor, ...]], slices: int) -> list[Tensor]:
    """Copied as they come: small tensors kept between large passing ones would pin gigabytes."""
    wholes: list[Tensor] = []
    start = 0
    for part in parts:
        wholes = wholes or [piece.new_empty(slices, *piece.shape[1:]) for piece in part]
        for whole, piece in zip(wholes, part, strict=True):
            whole[start : start + len(piece)] = piece
        start += len(part[0])
    return wholes


def read_cues(detail: Tensor, layout: Tensor, tissue: Tensor) -> tuple[Tensor, Tensor]:
    """The evidence and the maps of an `Inspection`, from the logits of the two branches."""
    logits = {
        "detail": dict(zip(DETAIL_KINDS, detail.unbind(1), strict=True)),
        "layout": dict(zip(LAYOUT_KINDS, layout[:, :-1].unbind(1), strict=True)),
    }
    elsewhere = 1 - head_likeness(layout[:, -1], tissue)
    evidence, maps = [], []
    for cue in CUES:
        cells = logits[cue.branch][cue.kind]
        evidence.append(cue.pool(cells, tissue) - cue.allowance * elsewhere)
        maps.append(functional.interpolate(cells[:, None].sigmoid(), MAP_SIDE, mode="bilinear"))
    return torch.stack(evidence, dim=1), torch.cat(maps, dim=1)
