"""Wrap-around: anatomy outside the field of view in the phase direction comes back opposite.

Either the field of view is off centre, so that what leaves one edge enters at the other, or it is
too small, so that the overhang lands on top of the anatomy.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from mriqc_daemon.imaging.faults.base import (
    Signal,
    Spacing,
    in_plane_axis,
    magnitude,
    tissue_extent,
)
from mriqc_daemon.imaging.volume import Image

PLAIN_SHARE = 0.2

Form = Literal["off_centre", "padded", "zoomed", "overlaid"]
FORMS: tuple[Form, ...] = ("off_centre", "padded", "zoomed", "overlaid")


@dataclass(frozen=True)
class WrapAround:
    phase_axis: int
    share: float
    """Of the anatomy's length, how much is folded over."""
    leading: float
    """How much of that hangs over the first edge rather than the last, from 0 to 1."""
    form: Form
    """A small field of view is `padded` or `zoomed` to fill the matrix. `overlaid` adds the
    overhang and keeps the original too, as a failed parallel-imaging unfolding does."""

    @classmethod
    def draw(cls, rng: Generator, severity: float) -> Self:
        return cls(
            phase_axis=in_plane_axis(rng),
            share=min(PLAIN_SHARE * severity, 0.45),
            leading=float(rng.choice([0, 1, 0.5, rng.random()])),
            form=FORMS[rng.integers(len(FORMS))],
        )

    def apply(self, stack: Signal, spacing_mm: Spacing) -> Image:
        first, last = tissue_extent(stack, self.phase_axis)
        overhang = round(self.share * (last - first))
        if not overhang:
            return magnitude(stack)
        lines = np.moveaxis(stack, self.phase_axis, 0)
        if self.form == "off_centre":
            shift = first + overhang if self.leading > 0.5 else last - overhang
            folded = np.roll(lines, -shift, axis=0)
        else:
            start = first + round(self.leading * overhang)
            folded = self._fold(lines, start, start + last - first - overhang)
        return magnitude(np.moveaxis(folded, 0, self.phase_axis))

    def _fold(self, lines: Signal, start: int, stop: int) -> Signal:
        size, view = len(lines), stop - start
        folded = lines.copy()
        folded[view:] += lines[: size - view]
        folded[: size - view] += lines[view:]
        if self.form == "overlaid":
            return folded
        if self.form == "zoomed":
            zoom = (size / view, 1, 1)
            zoomed: Signal = ndimage.zoom(magnitude(folded[start:stop]), zoom, order=1)
            return zoomed
        folded[:start] = folded[stop:] = 0
        return folded
