"""Trains the artefact network on good images and simulated faults."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from mriqc_daemon.detectors.artefact.network import DetailBranch, LayoutBranch
from mriqc_daemon.detectors.artefact.training.descent import descend
from mriqc_daemon.detectors.artefact.training.detail import DetailLessons
from mriqc_daemon.detectors.artefact.training.layout import LayoutLessons
from mriqc_daemon.detectors.artefact.training.library import Library

__all__ = ["Library", "teach"]


def teach(
    branch: DetailBranch | LayoutBranch, library: Library, steps: int, seed: int, *, bfloat16: bool
) -> Iterator[float]:
    """Trains `branch`, yielding the loss after each step. The weights stay in 32 bits."""

    def logits(images: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            return branch.forward(images).float()

    course = DetailLessons if isinstance(branch, DetailBranch) else LayoutLessons
    lessons = course(library, np.random.default_rng(seed))
    return descend(branch, lambda: lessons.loss(logits), steps)
