"""The signs of a fault: how each is read from the network's cells, and how much of it is too much.

The limits belong to the shipped weights. `docs/accuracy.md` says how they were set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from mriqc_daemon.detectors.artefact.network import peak
from mriqc_daemon.records.verdict import FindingKind as Kind

FULL_SLICE = 0.35
"""A slice with less than this share of the fullest one's tissue only grazes the patient."""
STRONGEST_CELLS = 64
"""About 40 square centimetres."""


def through_tissue(logits: Tensor, tissue: Tensor) -> Tensor:
    """The mean, weighted to the inside: skin and the edge of a mask ring in any image."""
    inside = torch.nn.functional.avg_pool2d(tissue, 5, stride=1, padding=2) ** 6
    weights = inside + 0.3 * tissue + 1e-6
    return (logits * weights).sum(dim=(1, 2)) / weights.sum(dim=(1, 2))


def strongest_region(logits: Tensor, tissue: Tensor) -> Tensor:
    cells = logits.flatten(1)
    return cells.topk(min(STRONGEST_CELLS, cells.shape[1] // 4)).values.mean(dim=1)


def strongest_line(logits: Tensor, tissue: Tensor) -> Tensor:
    return torch.cat([logits.mean(dim=1), logits.mean(dim=2)], dim=1).amax(dim=1)


def strongest_spot(logits: Tensor, tissue: Tensor) -> Tensor:
    return peak(logits)


def head_likeness(logits: Tensor, tissue: Tensor) -> Tensor:
    """From 0 to 1, for the whole stack. A head's lowest slices may well look like a neck."""
    weights = tissue.mean(dim=(1, 2)) + 1e-6
    share = (logits.mean(dim=(1, 2)).sigmoid() * weights).sum() / weights.sum()
    return ((share - 0.3) / 0.2).clamp(0, 1)


@dataclass(frozen=True)
class Cue:
    kind: Kind
    branch: Literal["detail", "layout"]
    pool: Callable[[Tensor, Tensor], Tensor]
    """From logits and tissue shares, each (slices, rows, cols), to one logit a slice."""
    stack_limit: float
    slice_limit: float
    spread: float
    """The standard deviation of the logit among the good series of a typical protocol."""
    leeway: float = 0.2
    """How far a baseline may lower `stack_limit`. Less is not worth a radiographer's time."""
    mimicked: bool = True
    """Whether odd anatomy can look like it. If so, one slice alone proves nothing."""
    fullness: float = FULL_SLICE
    """How much tissue a slice needs to be a witness for a cue that is mimicked."""
    allowance: float = 0.0
    """Taken off the logit outside the head, where breathing, a pulse and air are ordinary."""


CUES = (
    Cue(Kind.MOTION, "detail", through_tissue, -0.05, 1.5, 0.27, leeway=2.0, allowance=1.4),
    Cue(Kind.MOTION, "detail", strongest_region, 2.6, 2.4, 0.25, allowance=0.8),
    Cue(Kind.GHOSTING, "layout", strongest_spot, -1.0, 2.4, 0.5),
    Cue(Kind.NOISE, "detail", through_tissue, -0.5, 1.0, 0.4, leeway=1.0),
    Cue(Kind.SPIKE, "detail", through_tissue, 0.0, 2.5, 0.5, mimicked=False),
    Cue(Kind.ZIPPER, "detail", strongest_line, -2.7, -0.5, 0.4, mimicked=False),
    Cue(Kind.WRAP_AROUND, "layout", strongest_spot, -0.5, 2.5, 0.5, leeway=1.0, allowance=0.8),
    Cue(Kind.SIGNAL_LOSS, "layout", strongest_spot, 1.3, 4.7, 0.5, leeway=1.5, allowance=1.9),
    # Near the crown, the layers of the scalp and the skull look like coarse ringing.
    Cue(Kind.MOTION, "layout", strongest_spot, -0.4, 2.6, 0.5, fullness=0.7, allowance=2.0),
)
