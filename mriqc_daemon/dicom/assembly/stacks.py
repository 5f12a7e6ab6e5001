"""Sorts slices into stacks by geometry, and each stack into its volumes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mriqc_daemon.dicom.assembly.frames import Frame, Timing
from mriqc_daemon.imaging.volume import nearest_plane
from mriqc_daemon.records.verdict import Stack

_SAME_COSINE_OR_MM = 1e-3
_SAME_DEPTH_MM = 0.02

T = TypeVar("T")
Slices = tuple[Frame, ...]
"""One volume, in order along the slice normal."""


@dataclass(frozen=True, eq=False)
class FrameStack:
    volumes: tuple[Slices, ...]
    """Complete or not; magnitude first, then by echo and time."""
    levels: dict[Frame, int]
    """Which of the stack's slice positions each frame takes."""
    depths: tuple[float, ...]
    """Of each position along the slice normal (mm), ascending."""

    def summary(self) -> Stack:
        frame = self.volumes[0][0]
        steps = [after - before for before, after in pairwise(self.depths)]
        between_rows, between_cols = (round(distance, 4) for distance in frame.spacing)
        return Stack(
            *frame.shape,
            slices=len(self.depths),
            volumes=max(1, sum(len(volume) == len(self.depths) for volume in self.volumes)),
            spacing_mm=(between_rows, between_cols, round(median_low(steps), 4) if steps else None),
            plane=nearest_plane(slice_normal(frame)),
        )


def sort_into_stacks(frames: Iterable[Frame]) -> list[FrameStack]:
    """The stack with most slices comes first. The order of `frames` makes no difference."""
    ordered = sorted(frames, key=_acquisition_order)
    rank = {frame: index for index, frame in enumerate(ordered)}
    alike = grouped(ordered, lambda frame: (*frame.shape, *frame.orientation, *frame.spacing))
    clusters = [list(alike)]
    for axis in range(len(clusters[0][0])):
        clusters = [part for cluster in clusters for part in _cluster_along(cluster, axis)]
    members = [
        sorted((frame for key in cluster for frame in alike[key]), key=rank.__getitem__)
        for cluster in clusters
    ]
    members.sort(key=lambda group: rank[group[0]])
    return sorted(map(_stack, members), key=lambda stack: -len(stack.depths))


def slice_normal(frame: Frame) -> NDArray[np.float64]:
    a, b, c, d, e, f = frame.orientation
    normal = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    normal /= np.linalg.norm(normal)
    return normal


def grouped(frames: Iterable[Frame], key: Callable[[Frame], T]) -> dict[T, list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return groups


def _acquisition_order(frame: Frame) -> tuple[Any, ...]:
    instance = frame.instance
    return (
        instance.number or 0,
        frame.dimension_indices,
        instance.first_frame + frame.index,
        instance.uid,
        frame.position,
    )


def _cluster_along(keys: list[tuple[float, ...]], axis: int) -> list[list[tuple[float, ...]]]:
    keys = sorted(keys, key=lambda key: key[axis])
    clusters = [[keys[0]]]
    for before, key in pairwise(keys):
        if key[axis] - before[axis] > _SAME_COSINE_OR_MM:
            clusters.append([])
        clusters[-1].append(key)
    return clusters


def _stack(frames: list[Frame]) -> FrameStack:
    depths = np.array([frame.position for frame in frames]) @ slice_normal(frames[0])
    found = _mosaic_levels(frames, depths) or _levels(depths, frames[0].pitch)
    levels = dict(zip(frames, found, strict=True))
    volumes = [
        tuple(sorted(volume, key=levels.__getitem__))
        for volume in _split(frames, levels, _SEPARATORS)
    ]
    volumes = _without_stray_duplicates(volumes, levels)
    level_depths = np.bincount(found, depths) / np.bincount(found)
    return FrameStack(tuple(volumes), levels, tuple(level_depths.tolist()))


def _without_stray_duplicates(volumes: list[Slices], levels: dict[Frame, int]) -> list[Slices]:
    """A few images sent again under new UIDs are no volume with all the rest missing."""
    most = max(map(len, volumes))
    if all(len(volume) == most for volume in volumes):
        return volumes

    def likeness(frame: Frame) -> tuple[Any, ...]:
        return levels[frame], frame.instance.number, frame.index, frame.timing, frame.image_type

    whole = (frame for volume in volumes if len(volume) == most for frame in volume)
    originals = {likeness(frame) for frame in whole if frame.instance.number is not None}
    return [v for v in volumes if len(v) == most or not originals.issuperset(map(likeness, v))]


def _mosaic_levels(frames: list[Frame], depths: NDArray[np.float64]) -> list[int] | None:
    """Each mosaic is a whole volume, however far motion correction has moved it."""
    if not all(frame.tile for frame in frames):
        return None
    sizes = set(Counter(id(frame.instance) for frame in frames).values())
    if len(sizes) > 1:
        return None
    levels = np.empty(len(frames), int)
    order = np.lexsort((depths, np.array([id(frame.instance) for frame in frames])))
    levels[order] = np.arange(len(frames)) % sizes.pop()
    return [int(level) for level in levels]


def _levels(depths: NDArray[np.float64], pitch: float | None) -> list[int]:
    """Numbers the distinct depths, allowing for copies that motion correction moved a little."""
    order = np.argsort(depths)
    ascending = depths[order]
    steps = np.diff(ascending, prepend=-np.inf)
    starts = steps > max(_SAME_DEPTH_MM, 0.3 * (pitch or 0))
    widest = (np.maximum.reduceat(ascending, np.flatnonzero(starts)) - ascending[starts]).max()
    if pitch and (widest > 0.7 * pitch or (starts.sum() == 1 and widest > 0.1 * pitch)):
        starts = steps > _SAME_DEPTH_MM  # not moved copies, but overlapping slices
    levels = np.empty(len(depths), int)
    levels[order] = starts.cumsum() - 1
    return [int(level) for level in levels]


def _timing(index: int) -> Callable[[Frame], float]:
    return lambda frame: frame.timing[index]


_SEPARATORS: tuple[Callable[[Frame], Any], ...] = (
    lambda frame: (frame.role, frame.image_type),
    lambda frame: frame.stack_id,
    *map(_timing, range(len(Timing._fields))),
    lambda frame: (frame.instance.number or 0, frame.instance.uid),
)


def _split(
    frames: list[Frame], levels: dict[Frame, int], separators: Sequence[Callable[[Frame], Any]]
) -> list[list[Frame]]:
    """Splits by each attribute in turn that tells copies apart, and not merely slices."""
    copies = _copies(frames, levels)
    if copies == 1:
        return [frames]
    for index, separator in enumerate(separators):
        if parts := _parts(frames, levels, copies, separator):
            rest = separators[index + 1 :]
            return [volume for part in parts for volume in _split(part, levels, rest)]
    return _split_by_number(frames, levels, copies)


def _copies(frames: list[Frame], levels: dict[Frame, int]) -> int:
    return max(Counter(map(levels.__getitem__, frames)).values())


def _parts(
    frames: list[Frame], levels: dict[Frame, int], copies: int, separator: Callable[[Frame], Any]
) -> list[list[Frame]]:
    """The frames grouped by `separator`, unless that would make more volumes than there are."""
    groups = grouped(frames, separator)
    if 1 < len(groups) <= copies == sum(_copies(group, levels) for group in groups.values()):
        return [groups[key] for key in sorted(groups)]
    return []


def _split_by_number(
    frames: list[Frame], levels: dict[Frame, int], copies: int
) -> list[list[Frame]]:
    """The n-th copy of every slice makes the n-th volume."""
    by_level = grouped(frames, levels.__getitem__)
    slices = len(by_level)
    if len(frames) < slices * copies:
        # A missing copy would shift those after it, but their numbers still say where they belong.
        numbers = np.array([frame.instance.number or 0 for frame in frames])
        offsets = numbers - (1 if numbers.max() <= slices * copies else numbers.min())
        for volume_of in (offsets // slices, offsets % copies):
            numbered = dict(zip(frames, volume_of.tolist(), strict=True))
            if len(parts := _parts(frames, levels, copies, numbered.__getitem__)) == copies:
                return parts
    volumes: list[list[Frame]] = [[] for _ in range(copies)]
    for repeats in by_level.values():
        for volume, frame in zip(volumes, repeats, strict=False):
            volume.append(frame)
    return volumes
