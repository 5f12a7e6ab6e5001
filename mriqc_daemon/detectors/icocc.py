"""Image-complexity-based one-class classification (ICOCC).

A network learns to tell which of 36 shifts was applied to a good image. It can do that only by
knowing what good images look like, so it does badly on anything else.
"""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mriqc_daemon.detectors.batching import infer
from mriqc_daemon.detectors.runtime import Schedule, Tick, minimise, seeded
from mriqc_daemon.detectors.wide_resnet import wide_resnet
from mriqc_daemon.imaging.volume import Image

SHIFTS_PER_AXIS = 6


@dataclass(frozen=True)
class IcoccSettings:
    """The defaults suit thumbnails and two cores."""

    shape: tuple[int, int, int] = (8, 128, 128)
    """Channels, rows and columns."""
    rotate: bool = False
    """R1T36, which adds each shift of the image turned by 90°, in place of T36."""
    widths: tuple[int, ...] = (32, 64, 64)
    stride: int = 8
    schedule: Schedule = field(default=Schedule(steps=250, batch=32, learning_rate=4e-3))


def perturbations(rows: int, cols: int, rotate: bool) -> Tensor:
    """For each perturbation, the source of each pixel. What leaves one edge enters at the other."""
    if rotate and rows != cols:
        raise ValueError(f"R1T36 needs square images, not {rows}x{cols}")
    pixels = torch.arange(rows * cols).view(rows, cols)
    views = [pixels, pixels.rot90()] if rotate else [pixels]
    down, across = rows // SHIFTS_PER_AXIS, cols // SHIFTS_PER_AXIS
    shifts = list(product(range(SHIFTS_PER_AXIS), repeat=2))
    return torch.stack([v.roll((y * down, x * across), (0, 1)) for v in views for y, x in shifts])


class Icocc(nn.Module):
    sources: Tensor

    def __init__(self, settings: IcoccSettings, seed: int = 0) -> None:
        super().__init__()
        self.settings, self.seed = settings, seed
        channels, rows, cols = settings.shape
        self.register_buffer("sources", perturbations(rows, cols, settings.rotate).int(), False)
        with seeded(seed):
            self.network = wide_resnet(
                channels, len(self.sources), settings.widths, settings.stride
            )
        self.eval()

    def fit(self, images: Image, tick: Tick = lambda: None) -> None:
        """Learns from good images, shaped (count, channels, rows, cols)."""
        pixels, classes = self._pixels(images), len(self.sources)

        def loss(picks: Tensor) -> Tensor:
            picks = picks.to(pixels.device)
            labels = picks % classes
            batch = self._perturbed(pixels, picks // classes, labels)
            return cross_entropy(self.network(batch), labels)

        with seeded(self.seed):
            minimise(self, loss, len(images) * classes, self.settings.schedule, tick)

    @torch.inference_mode()
    def score(self, images: Image) -> NDArray[np.float64]:
        """For each image, the summed log probability of the true shifts. Zero is perfect."""
        pixels = self._pixels(images)
        labels = torch.arange(len(self.sources), device=pixels.device)
        logits = (
            infer(self.network, self._perturbed(pixels, torch.full_like(labels, i), labels))
            for i in range(len(images))
        )
        # Double precision keeps near-certain answers apart.
        losses = [cross_entropy(each.double(), labels, reduction="sum") for each in logits]
        return -torch.stack(losses).cpu().numpy()

    def _pixels(self, images: Image) -> Tensor:
        """A row of channels for every pixel of every image."""
        if images.shape[1:] != self.settings.shape:
            raise ValueError(f"expected images of {self.settings.shape}, not {images.shape[1:]}")
        tensor = torch.as_tensor(images, device=self.sources.device)
        return tensor.permute(0, 2, 3, 1).flatten(0, 2).contiguous()

    def _perturbed(self, pixels: Tensor, images: Tensor, labels: Tensor) -> Tensor:
        """One gather builds the whole perturbed batch, on the device and with channels last."""
        _, rows, cols = self.settings.shape
        sources = self.sources[labels] + (images * rows * cols).int().view(-1, 1, 1)
        batch = pixels.index_select(0, sources.flatten()).view(*sources.shape, -1)
        return batch.permute(0, 3, 1, 2)
