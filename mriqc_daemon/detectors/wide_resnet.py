"""A wide residual network (Zagoruyko and Komodakis, 2016), one block to a stage."""

from itertools import pairwise

from torch import Tensor, nn


class Block(nn.Module):
    """Two pre-activated convolutions beside a shortcut."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.activate = nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(inplace=True))
        self.residual = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
        )
        reshapes = inputs != outputs or stride != 1
        self.project = nn.Conv2d(inputs, outputs, 1, stride, bias=False) if reshapes else None

    def forward(self, features: Tensor) -> Tensor:
        active = self.activate(features)
        shortcut = features if self.project is None else self.project(active)
        summed: Tensor = self.residual(active) + shortcut
        return summed


def wide_resnet(channels: int, classes: int, widths: tuple[int, ...], stride: int) -> nn.Sequential:
    """From images to logits. The first layer shrinks by `stride`, later stages by two."""
    kernel = max(3, stride)
    return nn.Sequential(
        nn.Conv2d(channels, widths[0], kernel, stride, (kernel - stride + 1) // 2, bias=False),
        Block(widths[0], widths[0], 1),
        *(Block(inputs, outputs, 2) for inputs, outputs in pairwise(widths)),
        nn.BatchNorm2d(widths[-1]),
        nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], classes),
    )
