"""A series made ready to judge, whether it came as DICOM or as NIfTI."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.verdict import Finding, ImageReference, Stack

MAX_JUDGED_VOLUMES = 8

T = TypeVar("T")


@dataclass(frozen=True)
class ScanVolume:
    stack: int
    index: int
    load: Callable[[], Volume]
    """Decodes on demand, so that a long series never sits in memory whole. May raise UserError."""
    images: tuple[ImageReference, ...] = ()
    """One for each slice; empty for NIfTI."""


@dataclass(frozen=True)
class Scan:
    stacks: tuple[Stack, ...]
    volumes: tuple[ScanVolume, ...]
    """The magnitude volumes to judge: a sample, if there are many."""
    acquisition: Acquisition = field(default_factory=Acquisition)
    gaps: tuple[Finding, ...] = ()
    """An `incomplete` finding for each volume with slices missing or unreadable."""
    exempt: str | None = None
    """Why it is never judged, as a sentence: a localizer, a derived map, phase images."""
    needs_baseline: str | None = None
    """Why only its own protocol's baseline can judge it, as a sentence: EPI, diffusion."""


def spread_sample(items: Sequence[T], count: int = MAX_JUDGED_VOLUMES) -> tuple[T, ...]:
    """All of `items`, or `count` of them evenly spread from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return tuple(items[pick] for pick in picks)
