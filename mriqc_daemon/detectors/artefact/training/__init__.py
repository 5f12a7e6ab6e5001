"""Trains the artefact network on good images and simulated faults."""

from collections.abc import Callable

import numpy as np

from mriqc_daemon.detectors.artefact.network import ArtefactNetwork
from mriqc_daemon.detectors.artefact.training.descent import descend
from mriqc_daemon.detectors.artefact.training.detail import DetailLessons
from mriqc_daemon.detectors.artefact.training.layout import LayoutLessons
from mriqc_daemon.detectors.artefact.training.library import Library
from mriqc_daemon.detectors.runtime import seeded

__all__ = ["Library", "train"]


def train(
    library: Library, detail_steps: int, layout_steps: int, seed: int, tick: Callable[[float], None]
) -> ArtefactNetwork:
    """`tick` is given the loss of every step."""
    with seeded(seed):
        network = ArtefactNetwork()
    detail_rng, layout_rng = np.random.default_rng(seed).spawn(2)
    layout, detail = LayoutLessons(library, layout_rng), DetailLessons(library, detail_rng)
    for loss in descend(network.layout, lambda: layout.loss(network.layout), layout_steps):
        tick(loss)
    for loss in descend(network.detail, lambda: detail.loss(network.detail), detail_steps):
        tick(loss)
    return network
