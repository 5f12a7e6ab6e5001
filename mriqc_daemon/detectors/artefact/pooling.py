"""From the network's cells to one number for each slice and kind."""

import torch
from torch import Tensor
from torch.nn import functional

from mriqc_daemon.detectors.artefact.inspection import KINDS
from mriqc_daemon.detectors.artefact.network import DETAIL_KINDS, LAYOUT_KINDS, peak
from mriqc_daemon.records.verdict import FindingKind as Kind


def slice_evidence(detail: Tensor, layout: Tensor, tissue: Tensor) -> Tensor:
    """Logits shaped (slices, kinds). Each fault is looked for where it shows."""
    fine = dict(zip(DETAIL_KINDS, detail.unbind(1), strict=True))
    whole = dict(zip(LAYOUT_KINDS, peak(layout).unbind(1), strict=True))
    evidence = {
        Kind.MOTION: _mean(fine[Kind.MOTION], tissue),
        Kind.GHOSTING: (peak(fine[Kind.GHOSTING]) + whole[Kind.GHOSTING]) / 2,
        Kind.NOISE: _mean(fine[Kind.NOISE], tissue),
        Kind.SPIKE: _mean(fine[Kind.SPIKE], tissue),
        Kind.ZIPPER: _strongest_line(fine[Kind.ZIPPER]),
        Kind.WRAP_AROUND: whole[Kind.WRAP_AROUND],
        Kind.SIGNAL_LOSS: whole[Kind.SIGNAL_LOSS],
    }
    return torch.stack([evidence[kind] for kind in KINDS], dim=1)


def maps(detail: Tensor, layout: Tensor, side: int) -> Tensor:
    """From 0 to 1, shaped (slices, kinds, side, side)."""
    found = {}
    for kinds, logits in ((LAYOUT_KINDS, layout), (DETAIL_KINDS, detail)):
        resized = functional.interpolate(logits.sigmoid(), (side, side), mode="bilinear")
        found.update(zip(kinds, resized.unbind(1), strict=True))
    return torch.stack([found[kind] for kind in KINDS], dim=1)


def _mean(logits: Tensor, weights: Tensor) -> Tensor:
    weights = weights + 1e-6
    return (logits * weights).sum(dim=(1, 2)) / weights.sum(dim=(1, 2))


def _strongest_line(logits: Tensor) -> Tensor:
    return torch.cat([logits.mean(dim=1), logits.mean(dim=2)], dim=1).amax(dim=1)
