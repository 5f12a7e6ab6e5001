"""The DCGAN-shaped networks and the training that the deep rivals share."""

import math
from itertools import pairwise

import torch
from torch import nn
from torch.nn.functional import interpolate

from mriqc_daemon.detectors.runtime import Schedule, minimise

SIDE = 64
WIDTHS = (16, 32, 64, 128)
CODE = 256
EPOCHS = 200


def resized(images):
    return interpolate(torch.as_tensor(images), (SIDE, SIDE), mode="bilinear", antialias=True)


def encoder(channels, outputs=CODE, activation=nn.LeakyReLU):
    layers = nn.Sequential()
    for before, after in pairwise((channels, *WIDTHS)):
        layers.extend([nn.Conv2d(before, after, 4, 2, 1), activation()])
    return layers.extend([nn.Flatten(), nn.Linear(WIDTHS[-1] * 4 * 4, outputs)])


def decoder(channels):
    layers = nn.Sequential(nn.Linear(CODE, WIDTHS[-1] * 4 * 4), nn.Unflatten(1, (-1, 4, 4)))
    for before, after in pairwise((*WIDTHS[::-1], channels)):
        layers.extend(
            [nn.BatchNorm2d(before), nn.ReLU(), nn.ConvTranspose2d(before, after, 4, 2, 1)]
        )
    return layers.append(nn.Sigmoid())


def fit(networks, loss, images):
    batch = min(128, len(images))
    schedule = Schedule(math.ceil(EPOCHS * len(images) / batch), batch, 2e-4, anneal=False)
    minimise(
        nn.ModuleList(networks), lambda i: loss(images[i]), len(images), schedule, lambda: None
    )
