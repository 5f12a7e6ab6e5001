"""Which series belong together, judged by what was acquired and not by what it was called."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from mriqc_daemon.records.acquisition import Acquisition, Anatomy
from mriqc_daemon.records.verdict import Stack

TOLERANCES = {
    "repetition_time": 2.0,
    "echo_time": 1.4,
    "inversion_time": 1.4,
    "flip_angle": 1.6,
    "pixel_size": 1.45,
    "field_of_view": 1.45,
    "thickness": 1.55,
}
"""The factor by which each setting may differ from that of the protocol's first series."""
FULLY_RELAXED_MS = 3000
"""Beyond this, the repetition time follows the slice count and hardly changes the contrast."""
THICK_MM = 5
"""Thicker slices all look much alike, and are often thickened to cover a large patient."""
SPIN_ECHO_SLACK_MS = 10
"""Added to a spin echo's TE, since 8 ms and 14 ms look alike there."""


@dataclass(frozen=True)
class Signature:
    kind: str
    """What must be equal, in words, such as "Head axial 2D SE IR, fat suppressed"."""
    reconstruction: str
    settings: dict[str, float]
    """What must be near, by the names in TOLERANCES."""
    variant: str
    """A digest of the name and thickness. It only decides between protocols that both fit."""
    description: str
    """The kind, with what tells it from its nearest relatives at a glance."""

    def distance(self, other: "Signature") -> float:
        """0 for the same settings, and 1 at the edge of the tolerances."""
        if (self.kind, self.reconstruction) != (other.kind, other.reconstruction):
            return math.inf
        shared = self.settings.keys() & other.settings.keys()
        return max(
            (abs(math.log(self.settings[s] / other.settings[s], TOLERANCES[s])) for s in shared),
            default=0,
        )


def signature(acquisition: Acquisition, stacks: Sequence[Stack]) -> Signature:
    """The slice count plays no part, so a series that is still arriving finds its protocol."""
    stack = max(stacks, key=lambda each: each.slices)
    name = " ".join(acquisition.protocol_name.casefold().split())
    kind, echo = _kind(acquisition, stack), acquisition.echo_time_ms
    return Signature(
        kind,
        acquisition.reconstruction,
        _settings(acquisition, stack),
        sha256(f"{name}/{acquisition.slice_thickness_mm or 0:g}".encode()).hexdigest()[:12],
        f"{kind}, TE {echo:.3g} ms" if echo else kind,
    )


def nearest(wanted: Signature, anchors: Mapping[int, Signature]) -> int | None:
    """The key of the best of one scanner's anchors, or None if this is a new protocol."""
    fitting = [
        (anchor.variant != wanted.variant, distance, key)
        for key, anchor in anchors.items()
        if (distance := wanted.distance(anchor)) <= 1
    ]
    return min(fitting)[-1] if fitting else None


def _kind(acquisition: Acquisition, stack: Stack) -> str:
    terms = acquisition.sequence.split()
    if acquisition.inversion_time_ms and "IR" not in terms:
        terms.append("IR")
    words = [_region(acquisition), stack.plane, acquisition.dimensions, *terms]
    traits = {
        "fat suppressed": acquisition.fat_suppressed,
        "post-contrast": acquisition.contrast_given,
        "dynamic": acquisition.dynamic,
    }
    return ", ".join([" ".join(filter(None, words)), *(t for t, holds in traits.items() if holds)])


def _region(acquisition: Acquisition) -> str:
    """Where no body part is named the coil stands in, without the elements that were on."""
    if acquisition.anatomy is Anatomy.HEAD:
        return "Head"
    if acquisition.body_part:
        return re.sub(r"[\W_]", "", acquisition.body_part).capitalize()
    region = "Body" if acquisition.anatomy is Anatomy.OTHER else "Unnamed part"
    coil = re.findall(r"[^\W\d_]{2,}", re.split(r"[;,+]", acquisition.coil)[0])
    return f"{region} ({' '.join(coil).lower()} coil)" if coil else region


def _settings(acquisition: Acquisition, stack: Stack) -> dict[str, float]:
    is_spin_echo = "SE" in acquisition.sequence.split()
    repetition, echo = acquisition.repetition_time_ms, acquisition.echo_time_ms
    between_rows, between_cols, _ = stack.spacing_mm
    settings = {
        "repetition_time": repetition and min(repetition, FULLY_RELAXED_MS),
        "echo_time": echo and echo + SPIN_ECHO_SLACK_MS * is_spin_echo,
        "inversion_time": acquisition.inversion_time_ms,
        # The scanner lowers a spin echo's refocusing angle to keep a patient's SAR down.
        "flip_angle": None if is_spin_echo else acquisition.flip_angle_deg,
        "pixel_size": max(between_rows, between_cols),
        "field_of_view": max(stack.rows * between_rows, stack.cols * between_cols),
        "thickness": min(acquisition.slice_thickness_mm or 0, THICK_MM),
    }
    return {name: value for name, value in settings.items() if value and 0 < value < math.inf}
