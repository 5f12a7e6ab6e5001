"""The artefact network: two small fully convolutional branches that give a logit for each cell."""

import torch
from torch import Tensor, nn

from mriqc_daemon.detectors.artefact.echoes import echoes
from mriqc_daemon.records.verdict import FindingKind

DETAIL_KINDS = (
    FindingKind.MOTION,
    FindingKind.GHOSTING,
    FindingKind.NOISE,
    FindingKind.SPIKE,
    FindingKind.ZIPPER,
)
LAYOUT_KINDS = (
    FindingKind.WRAP_AROUND,
    FindingKind.SIGNAL_LOSS,
    FindingKind.GHOSTING,
    FindingKind.MOTION,
)


class Layer(nn.Module):
    """Convolution, normalisation and ReLU; residual wherever the shape allows it."""

    def __init__(
        self, inputs: int, outputs: int, stride: int = 1, size: int = 3, dilation: int = 1
    ):
        super().__init__()
        padding = dilation * (size - 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == 1

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.norm(self.conv(features))
        return (change.add_(features) if self.residual else change).relu_()

    def fuse(self) -> None:
        """Folds the normalisation into the convolution, once training is over."""
        assert isinstance(self.norm, nn.BatchNorm2d)
        self.conv = nn.utils.fuse_conv_bn_eval(self.conv, self.norm)
        self.norm = nn.Identity()


def _compress(images: Tensor) -> Tensor:
    """Lifts faint ghosts in the background and tames bright fat. Tissue is 1 on the way in."""
    return (torch.log1p(3 * images.clamp(min=0)) - 1).unsqueeze(1)


class DetailBranch(nn.Module):
    """Texture near 1 mm. One cell is 8 pixels wide and sees about 70."""

    kinds = DETAIL_KINDS

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(1, 16, stride=2, size=6),
            Layer(16, 32, stride=2),
            Layer(32, 32),
            Layer(32, 48, stride=2),
            Layer(48, 48),
            Layer(48, 48),
        )
        self.head = nn.Conv2d(48, len(self.kinds), 1)

    def forward(self, images: Tensor) -> Tensor:
        """From (slices, rows, cols) to (slices, kinds, rows / 8, cols / 8)."""
        features = _compress(images).contiguous(memory_format=torch.channels_last)
        logits: Tensor = self.head(self.layers(features))
        return logits


class LayoutBranch(nn.Module):
    """The whole slice, small. Mirror images let it compare opposite edges and opposite sides."""

    kinds = LAYOUT_KINDS

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(6, 16, stride=2, size=4),
            Layer(16, 32, stride=2),
            Layer(32, 32),
            Layer(32, 64, stride=2),
            Layer(64, 64, dilation=2),
            Layer(64, 64, dilation=3),
            Layer(64, 64),
        )
        self.head = nn.Conv2d(64, len(self.kinds) + 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        """From (slices, 96, 96) to (slices, kinds + 1, 12, 12). The last says: this is a head."""
        plain = _compress(images)
        shadows = torch.log(images.clamp(min=0) + 0.02).unsqueeze(1) / 2
        features = torch.cat([plain, plain.flip(2), plain.flip(3), shadows, echoes(plain)], dim=1)
        logits: Tensor = self.head(
            self.layers(features.contiguous(memory_format=torch.channels_last))
        )
        return logits


class ArtefactNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.detail = DetailBranch()
        self.layout = LayoutBranch()

    def freeze(self) -> None:
        """Makes it fast, and untrainable."""
        self.eval()
        for layer in [module for module in self.modules() if isinstance(module, Layer)]:
            layer.fuse()
        self.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def peak(logits: Tensor) -> Tensor:
    """A soft maximum over the cells of each map."""
    cells = logits.flatten(-2)
    return cells.logsumexp(-1) - torch.tensor(cells.shape[-1]).log()
