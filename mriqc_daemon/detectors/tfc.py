"""The true feature count (TFC) of a convolutional autoencoder.

The autoencoder squeezes a good volume into 16x16 values. The count is how many of a new volume's
values lie near the mean of the good ones, so 256 is best.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, mse_loss

from mriqc_daemon.detectors.batching import infer
from mriqc_daemon.detectors.runtime import Schedule, Tick, minimise, seeded
from mriqc_daemon.imaging.preprocess import SIDE, SLICES
from mriqc_daemon.imaging.volume import Image

CODE_SIDE = 16
AUGMENTATIONS = 25
NEAR_DEVIATIONS = 2.0
DEVIATION_FLOOR = 0.1
"""As a share of the mean deviation, so that a value that never varies is not judged on rounding."""

# The largest turn (radians), shifts (half fields of view), and changes of size and gain.
AUGMENTATION_RANGES = torch.tensor([math.radians(5), 0.02, 0.02, 0.2, 0.1])


@dataclass(frozen=True)
class TfcSettings:
    side: int = SIDE
    """128 or 256."""
    loss: Literal["mse", "ssim"] = "mse"
    width: int = 16
    schedule: Schedule = field(default=Schedule(steps=80, batch=4, learning_rate=3e-3))
    pool_sample: int = 512
    """How many of the augmented volumes give the mean and deviation."""


def augment(images: Tensor, changes: Tensor) -> Tensor:
    """Turns, shifts, zooms and brightens each volume by its row of `changes`."""
    angle, across, down, zoom, gain = changes.T
    cos, sin = angle.cos() * (1 + zoom), angle.sin() * (1 + zoom)
    matrix = torch.stack([cos, -sin, across, sin, cos, down], 1).view(-1, 2, 3)
    grid = affine_grid(matrix, list(images.shape), align_corners=False)
    moved = grid_sample(images, grid, padding_mode="reflection", align_corners=False)
    return moved.mul((1 + gain).view(-1, 1, 1, 1))


def ssim_loss(first: Tensor, second: Tensor) -> Tensor:
    """One minus the structural similarity (Wang et al., 2004) in 7x7 windows, for a range of 1."""
    moments = (first, second, first**2 + second**2, first * second)
    mean_a, mean_b, squares, products = (avg_pool2d(moment, 7, 1) for moment in moments)
    luminance = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    covariance, variances = products - mean_a * mean_b, squares - mean_a**2 - mean_b**2
    similarity: Tensor = luminance * (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return 1 - similarity.mean()


def autoencoder(side: int, width: int) -> tuple[nn.Sequential, nn.Sequential]:
    encoder, decoder = nn.Sequential(), nn.Sequential()
    for level in range(int(math.log2(side // CODE_SIDE))):
        encoder.append(nn.Conv2d(width if level else SLICES, width, 3, padding=1))
        encoder.extend([nn.MaxPool2d(2), nn.LeakyReLU(0.1)])
        decoder.append(nn.Conv2d(width if level else 1, width, 3, padding=1))
        decoder.extend([nn.LeakyReLU(0.1), nn.Upsample(scale_factor=2)])
    encoder.append(nn.Conv2d(width, 1, 3, padding=1))
    decoder.append(nn.Conv2d(width, SLICES, 3, padding=1))
    return encoder, decoder


class Tfc(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: TfcSettings, seed: int = 0) -> None:
        super().__init__()
        self.settings, self.seed = settings, seed
        with seeded(seed):
            self.encoder, self.decoder = autoencoder(settings.side, settings.width)
        if settings.loss == "ssim":  # which a negative of the image would also satisfy
            self.decoder.append(nn.Sigmoid())
        self.register_buffer("mean", torch.zeros(CODE_SIDE**2))
        self.register_buffer("deviation", torch.ones(CODE_SIDE**2))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fit(self, images: Image, tick: Tick = lambda: None) -> None:
        """Learns from good thumbnails, shaped (count, 8, side, side)."""
        settings, originals = self.settings, torch.as_tensor(images, device=self.mean.device)
        compare = ssim_loss if settings.loss == "ssim" else mse_loss
        pool = len(images) * AUGMENTATIONS

        def augmented(picks: Tensor) -> Tensor:
            batch = augment(originals[picks // AUGMENTATIONS], changes[picks].to(originals.device))
            return batch.contiguous(memory_format=torch.channels_last)

        def loss(batch: Tensor) -> Tensor:
            return compare(self.decoder(self.encoder(batch)), batch)

        with seeded(self.seed):
            changes = (2 * torch.rand(pool, len(AUGMENTATION_RANGES)) - 1) * AUGMENTATION_RANGES
            changes[::AUGMENTATIONS] = 0
            minimise(self, lambda picks: loss(augmented(picks)), pool, settings.schedule, tick)
            sample = torch.randperm(pool)[: settings.pool_sample].split(8)
        with torch.no_grad():
            codes = torch.cat([self.encoder(augmented(picks)).flatten(1) for picks in sample])
        deviation, self.mean = torch.std_mean(codes, 0)
        self.deviation = deviation.clamp(min=DEVIATION_FLOOR * deviation.mean())

    @torch.inference_mode()
    def score(self, images: Image) -> NDArray[np.float64]:
        """The count for each thumbnail."""
        chunks = torch.as_tensor(images, device=self.mean.device).split(8)
        codes = torch.cat([infer(self.encoder, chunk).flatten(1) for chunk in chunks])
        near = (codes - self.mean).abs() <= NEAR_DEVIATIONS * self.deviation
        return near.sum(1).double().cpu().numpy()

    def paper_threshold(self, training_images: Image) -> float:
        """The published rule, kept to reproduce it. Baselines use out-of-sample scores."""
        return float(np.percentile(self.score(training_images), 5))
