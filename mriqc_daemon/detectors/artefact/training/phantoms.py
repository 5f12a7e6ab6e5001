"""Bottles and test objects, since sites scan those too."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from mriqc_daemon.detectors.artefact.training.anatomy import coordinates
from mriqc_daemon.imaging.faults.base import log_uniform
from mriqc_daemon.imaging.volume import Image


def phantom(rng: Generator, shape: tuple[int, int]) -> Image:
    down, right = coordinates(shape)
    order = float(rng.choice([2, 2, 8]))
    height, width = rng.uniform(0.4, 0.9, 2) if rng.random() < 0.5 else [rng.uniform(0.4, 0.9)] * 2
    body = np.abs(down / height) ** order + np.abs(right / width) ** order < 1
    image = np.ones(shape, np.float32)
    for _ in range(rng.integers(9)):
        row, col = rng.uniform(-0.6, 0.6, 2)
        tall, wide = log_uniform(rng, 0.01, 0.45), log_uniform(rng, 0.02, 0.8)
        disc = np.hypot(down - row, right - col) < min(tall, 0.12)
        bar = (np.abs(down - row) < tall / 2) & (np.abs(right - col) < wide)
        wedge = np.clip(0.5 + (right - col) / wide * rng.uniform(-0.7, 0.7), 0, 1)
        filling = [0.0, rng.uniform(0, 2), wedge][rng.integers(3)]
        image = np.where(disc if rng.random() < 0.6 else bar, filling, image).astype(np.float32)
    if rng.random() < 0.5:
        image = _with_vials(rng, image) if rng.random() < 0.6 else _with_grid(rng, image)
    blurred: Image = ndimage.gaussian_filter(image * body, 0.5)
    return blurred[None]


def _with_vials(rng: Generator, image: Image) -> Image:
    """Rings of like tubes, which repeat themselves without being ghosts."""
    down, right = coordinates(image.shape)
    for _ in range(rng.integers(1, 3)):
        ring, radius, wall = rng.uniform(0.15, 0.6), rng.uniform(0.03, 0.1), rng.uniform(0, 0.025)
        filling, spread = rng.uniform(0, 2), rng.uniform(0, 0.4)
        for angle in np.linspace(0, 2 * np.pi, rng.integers(4, 13), endpoint=False):
            distance = np.hypot(down - ring * np.sin(angle), right - ring * np.cos(angle))
            image[distance < radius + wall] = 0
            image[distance < radius] = abs(rng.normal(filling, spread))
    return image


def _with_grid(rng: Generator, image: Image) -> Image:
    """Straight walls, which are no zippers."""
    down, right = coordinates(image.shape)
    pitch, wall, reach = rng.uniform(0.07, 0.25), rng.uniform(0.008, 0.03), rng.uniform(0.3, 0.8)
    image[((down % pitch < wall) | (right % pitch < wall)) & (np.hypot(down, right) < reach)] = 0
    return image
