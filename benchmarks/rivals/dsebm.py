"""A deep structured energy-based model (Zhai et al., 2016), trained by denoising score matching."""

import torch
from torch import nn
from torch.nn.functional import mse_loss

from benchmarks.rivals import dcgan

NOISE = 0.1


class Energy(nn.Module):
    def __init__(self, mean_image):
        super().__init__()
        self.prior = nn.Parameter(mean_image)
        self.features = dcgan.encoder(len(mean_image), activation=nn.Softplus).append(nn.Softplus())

    def forward(self, images):
        """Each image's energy, and its reconstruction one step down the gradient."""
        images = images.detach().requires_grad_()
        energy = (images - self.prior).square().sum((1, 2, 3)) / 2 - self.features(images).sum(1)
        (slope,) = torch.autograd.grad(energy.sum(), images, create_graph=self.training)
        return energy, images - slope


def score(train, test):
    """Both of its criteria: the energy and the reconstruction error."""
    train, test = dcgan.resized(train), dcgan.resized(test)
    model = Energy(train.mean(0))
    dcgan.fit([model], lambda x: mse_loss(model(x + NOISE * torch.randn_like(x))[1], x), train)
    energy, rebuilt = model(test)
    return torch.stack([energy, (rebuilt - test).square().sum((1, 2, 3))]).detach().numpy()
