"""ICOCC's network as a two-class classifier, given a few odd images and oversampling them."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from mriqc_daemon.detectors.runtime import minimise
from mriqc_daemon.detectors.wide_resnet import wide_resnet


def score(normal, odd, test, settings):
    images = torch.as_tensor(np.concatenate([normal, odd[np.arange(len(normal)) % len(odd)]]))
    labels = torch.arange(2).repeat_interleave(len(normal))
    network = wide_resnet(settings.shape[0], 2, settings.widths, settings.stride)

    def loss(picks):
        return cross_entropy(network(images[picks]), labels[picks])

    minimise(network, loss, len(images), settings.schedule, lambda: None)
    with torch.no_grad():
        logits = torch.cat([network(batch) for batch in torch.as_tensor(test).split(128)])
    return (logits[:, 1] - logits[:, 0]).numpy()
