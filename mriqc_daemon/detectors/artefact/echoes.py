"""Finds where a slice repeats itself, as ghosts and folds make it do in any anatomy."""

import torch
from torch import Tensor
from torch.nn import functional

NEAREST = 0.07
"""As a share of the field of view. Anything resembles itself over a shorter distance."""


def echoes(images: Tensor) -> Tensor:
    """For rows and for columns, how well the edges match a copy moved by the most telling distance.

    From (slices, 1, side, side) to (slices, 2, side, side).
    """
    edges = _edges(images)
    return torch.cat([_echo(edges.mT).mT, _echo(edges)], dim=1)


def _edges(images: Tensor) -> Tensor:
    """Fine detail at an even contrast, so that one bright outline does not outvote the rest."""
    detail = images - _blurred(images)
    return detail / (_blurred(detail.abs()) + 0.03)


def _blurred(images: Tensor) -> Tensor:
    padded = functional.pad(images, (1, 1, 1, 1), mode="replicate")
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9


def _echo(edges: Tensor) -> Tensor:
    side = edges.shape[-1]
    edges = edges - (edges.roll(1, -1) + edges.roll(-1, -1)) / 2  # a straight line matches anywhere
    spectrum = torch.fft.rfft(edges)
    likeness = torch.fft.irfft((spectrum * spectrum.conj()).real.sum(dim=-2, keepdim=True))
    nearest = int(NEAREST * side)
    distance = nearest + likeness[..., nearest : side // 2 + 1].abs().argmax(dim=-1, keepdim=True)
    places = torch.arange(side, device=edges.device)
    ahead, behind = (
        edges.take_along_dim((places + sign * distance) % side, dim=-1) for sign in (1, -1)
    )
    return edges * (ahead + behind)
