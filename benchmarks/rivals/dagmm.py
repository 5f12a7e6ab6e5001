"""A deep autoencoding Gaussian mixture model (Zong et al., 2018)."""

import torch
from torch import nn
from torch.distributions import MultivariateNormal
from torch.nn.functional import cosine_similarity, mse_loss

from benchmarks.rivals import dcgan

COMPONENTS = 4
ENERGY_WEIGHT, VARIANCE_WEIGHT = 0.1, 0.005
RIDGE = 1e-3
"""Keeps covariances invertible when there are fewer images than features."""


def mixture(features, memberships):
    features, memberships = features.double(), memberships.double() + 1e-9
    shares = memberships / memberships.sum(0)
    means = shares.T @ features
    centred = features - means[:, None]
    covariances = (shares.T[..., None] * centred).mT @ centred + RIDGE * torch.eye(means.shape[1])
    return memberships.mean(0), MultivariateNormal(means, covariances, validate_args=False)


def energy(features, weights, normals):
    return -torch.logsumexp(weights.log() + normals.log_prob(features.double()[:, None]), 1)


def score(train, test):
    train, test = dcgan.resized(train), dcgan.resized(test)
    encode, decode = dcgan.encoder(train.shape[1]), dcgan.decoder(train.shape[1])
    assign = nn.Sequential(
        nn.Linear(dcgan.CODE + 2, 10),
        nn.Tanh(),
        nn.Dropout(),
        nn.Linear(10, COMPONENTS),
        nn.Softmax(1),
    )

    def describe(images):
        code = encode(images)
        rebuilt, flat = decode(code).flatten(1), images.flatten(1)
        distance = (rebuilt - flat).norm(dim=1) / flat.norm(dim=1).clamp(min=1e-6)
        features = torch.column_stack([code, distance, cosine_similarity(rebuilt, flat)])
        return features, mse_loss(rebuilt, flat, reduction="sum") / len(images)

    def loss(images):
        features, error = describe(images)
        weights, normals = mixture(features, assign(features))
        collapse = normals.covariance_matrix.diagonal(dim1=1, dim2=2).reciprocal().sum()
        mean_energy = energy(features, weights, normals).mean()
        return error + ENERGY_WEIGHT * mean_energy + VARIANCE_WEIGHT * collapse

    dcgan.fit([encode, decode, assign], loss, train)
    with torch.no_grad():
        known = describe(train)[0]
        return energy(describe(test)[0], *mixture(known, assign(known)))[None].numpy()
