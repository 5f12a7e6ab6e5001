"""Simulated MR faults, one module for each physical cause."""

from collections.abc import Sequence

import numpy as np

from mriqc_daemon.imaging.faults.base import Fault, tissue_signal
from mriqc_daemon.imaging.faults.ghosting import Ghosting
from mriqc_daemon.imaging.faults.motion import Motion
from mriqc_daemon.imaging.faults.noise import Noise
from mriqc_daemon.imaging.faults.signal_loss import SignalLoss
from mriqc_daemon.imaging.faults.spike import Spike
from mriqc_daemon.imaging.faults.wrap_around import WrapAround
from mriqc_daemon.imaging.faults.zipper import Zipper
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.verdict import FindingKind

FAULTS: dict[FindingKind, type[Fault]] = {
    FindingKind.MOTION: Motion,
    FindingKind.GHOSTING: Ghosting,
    FindingKind.NOISE: Noise,
    FindingKind.SPIKE: Spike,
    FindingKind.ZIPPER: Zipper,
    FindingKind.WRAP_AROUND: WrapAround,
    FindingKind.SIGNAL_LOSS: SignalLoss,
}


def spoil(
    volume: Volume,
    kind: FindingKind,
    severity: float = 1.0,
    *,
    seed: int = 0,
    slices: Sequence[int] | None = None,
) -> Volume:
    """A copy of `volume` with a fault in `slices`, or in all of them. `seed` picks its form.

    Severity 1 is plain to anyone: ghosts or stripes at a quarter of the tissue signal, noise at
    0.3 of it, a few degrees and millimetres of motion in a third of the shots, a fifth of the
    anatomy folded over or dark.
    """
    fault = FAULTS[kind].draw(np.random.default_rng(seed), severity)
    chosen = slice(None) if slices is None else list(slices)
    voxels = volume.voxels.copy()
    if level := tissue_signal(voxels):
        voxels[chosen] = level * fault.apply(voxels[chosen] / level, volume.spacing_mm)
    return Volume(voxels, volume.affine)
