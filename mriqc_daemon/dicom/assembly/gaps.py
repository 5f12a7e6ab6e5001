"""Finds missing slices, and tells them from gaps that were planned."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median_low

from mriqc_daemon.dicom.assembly.frames import Frame, Instance
from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.assembly.roles import Role
from mriqc_daemon.dicom.assembly.stacks import FrameStack, Slices, grouped
from mriqc_daemon.dicom.assembly.vendors import planned_slices
from mriqc_daemon.records.verdict import Finding, FindingKind

_WHOLE_STEPS_WITHIN = 0.06


def find_gaps(
    stacks: Sequence[FrameStack], instances: Collection[Instance], header: Header
) -> list[Finding]:
    """One finding for each volume that lacks slices, naming those beside, or follows a lost one."""
    found = sum(len(stack.depths) for stack in stacks)
    planned = planned_slices(header, found)
    # One slice on its own was picked out by someone, rather than left over from a transfer.
    is_short = found > 1 and (found < planned if planned else _lacks_its_start(stacks))
    # A reference slice may be no part of the plan, and would then make up for a lost one.
    is_as_planned = planned == found and all(len(stack.depths) > 1 for stack in stacks)
    numbers = {instance.number for instance in instances}
    all_numbered = len(numbers) > 1 and numbers == set(range(1, len(numbers) + 1))
    numbered_once = all_numbered and len(numbers) == sum(len(stack.levels) for stack in stacks)
    stated_spacing = header.number("SpacingBetweenSlices") or 0
    findings = []
    for stack_index, stack in enumerate(stacks):
        expected = _levels_by_stack_id(stack)
        for volume_index, volume in enumerate(stack.volumes):
            if volume[0].role > Role.PHASE:
                continue
            edges = _beside_absent_levels(stack, volume, expected)
            if edges and numbered_once and _is_slab(stack, volume):
                edges = set()
            if not is_as_planned:
                edges |= _beside_holes(stack, volume, all_numbered)
                if not (edges or all_numbered) and _is_thinned(stack, volume, stated_spacing):
                    edges = set(range(len(volume)))
            if edges:
                findings.append(incomplete(stack_index, volume_index, volume, edges))
    if is_short and not findings:
        volume = stacks[0].volumes[0]
        findings.append(incomplete(0, 0, volume, _open_ends(volume)))
    return findings or [
        incomplete(stack_index, volume_index, stack.volumes[volume_index], ())
        for stack_index, stack in enumerate(stacks)
        for volume_index in _after_lost_volumes(stack, numbers)
    ]


def incomplete(stack: int, volume: int, frames: Slices, edges: Collection[int]) -> Finding:
    slices = tuple(sorted(edges))
    images = tuple(frames[index].reference(index) for index in slices)
    return Finding(FindingKind.INCOMPLETE, stack, volume, slices, images)


def _lacks_its_start(stacks: Sequence[FrameStack]) -> bool:
    """In-Stack Position Numbers start from 1 (PS3.3 C.7.6.16.2.2.4). Only whole files get lost."""
    return all(
        (frame.in_stack_position or 0) > 1
        and frame.instance.pixels.frames == 1
        and "ORIGINAL" in frame.image_type
        for stack in stacks
        for frame in stack.levels
    )


def _after_lost_volumes(stack: FrameStack, numbers: Collection[int | None]) -> Iterator[int]:
    """The volumes before which the numbering skips whole ones.

    Those missing from the end are no fault: people stop dynamic series early.
    """
    starts: dict[object, dict[int, int]] = defaultdict(dict)
    for index, volume in enumerate(stack.volumes):
        if (first := volume[0]).role <= Role.PHASE:
            start = min(frame.instance.number or 0 for frame in volume)
            starts[first.image_type, first.stack_id, first.timing.echo_time][start] = index
    for run in starts.values():
        neighbours = list(pairwise(sorted(run)))
        stride = median_low([after - before for before, after in neighbours] or [1])
        for before, after in neighbours:
            steps, remainder = divmod(after - before, stride)
            # A longer leap is another block of numbers.
            if not remainder and 1 < steps <= len(run) and before + stride not in numbers:
                yield run[after]


def _levels_by_stack_id(stack: FrameStack) -> dict[str, set[int]]:
    acquired = (frame for frame in stack.levels if frame.role <= Role.PHASE)
    return {
        stack_id: {stack.levels[frame] for frame in frames}
        for stack_id, frames in grouped(acquired, lambda frame: frame.stack_id).items()
    }


def _beside_absent_levels(
    stack: FrameStack, volume: Slices, expected: dict[str, set[int]]
) -> set[int]:
    """Next to the positions that another volume of the stack has and this one lacks."""
    if len(volume) == len(stack.depths):
        return set()
    present = [stack.levels[frame] for frame in volume]
    edges = set()
    for stack_id in {frame.stack_id for frame in volume}:
        for level in expected.get(stack_id, set()).difference(present):
            after = bisect_left(present, level)
            edges |= {max(after - 1, 0), min(after, len(volume) - 1)}
    return edges


def _is_slab(stack: FrameStack, volume: Slices) -> bool:
    """Whether it is short because slabs overlap, given that only the last images can be lost.

    Such a loss would spare the first volume, and leave the rest holed or reaching to one end.
    """
    first, last = stack.levels[volume[0]], stack.levels[volume[-1]]
    is_inside = first > 0 and last < len(stack.depths) - 1
    none_is_whole = all(len(each) < len(stack.depths) for each in stack.volumes)
    return last - first + 1 == len(volume) and (is_inside or none_is_whole)


def _beside_holes(stack: FrameStack, volume: Slices, all_numbered: bool) -> set[int]:
    """Next to the places where a whole number of slices would fit, and was meant to be."""
    steps = _whole_steps(_distances(stack, volume))
    wide = [
        index
        for index, count in enumerate(steps)
        if count > 1 and volume[index].stack_id == volume[index + 1].stack_id
    ]
    if not wide:
        return set()
    jumps = [abs(_count(after) - _count(before)) for before, after in pairwise(volume)]
    stride = median_low([jump for jump, n in zip(jumps, steps, strict=True) if n == 1] or [0])
    slabs = {end - start for start, end in pairwise([-1, *wide, len(steps)])}
    nothing_lost = all_numbered and not volume[0].instance.multi_frame

    def is_hole(index: int) -> bool:
        # Numbers that run on prove a planned gap. But nobody plans to leave out just one
        # slice: that is a series which was numbered again after losing it.
        if stride and jumps[index] == stride:
            return steps[index] == 2 and len(wide) == 1
        if nothing_lost:
            return False
        is_skipped = stride > 0 and jumps[index] == steps[index] * stride
        return is_skipped or steps[index] == 2 or len(slabs) > 1

    return {edge for index in wide if is_hole(index) for edge in (index, index + 1)}


def _is_thinned(stack: FrameStack, volume: Slices, stated_spacing: float) -> bool:
    """Whether numbers and positions both skip at every step, as when one interleave is lost."""
    return len(volume) > 1 and all(
        (jump := abs(_count(after) - _count(before))) > 1
        and math.isclose(distance, jump * stated_spacing, rel_tol=0.01)
        for (before, after), distance in zip(
            pairwise(volume), _distances(stack, volume), strict=True
        )
    )


def _distances(stack: FrameStack, volume: Slices) -> list[float]:
    depths = (stack.depths[stack.levels[frame]] for frame in volume)
    return [after - before for before, after in pairwise(depths)]


def _whole_steps(distances: list[float]) -> list[int]:
    """Each distance in slice spacings, or 0 where it is no whole number of them."""
    if not distances or min(distances) <= 0:
        return []

    def in_units_of(step: float) -> list[int]:
        # The mean, since an error from rounded positions would grow with the width of a hole.
        step = fmean(d for d in distances if abs(d / step - 1) < _WHOLE_STEPS_WITHIN)
        ratios = (distance / step for distance in distances)
        return [round(r) if abs(r - round(r)) < _WHOLE_STEPS_WITHIN else 0 for r in ratios]

    # The smallest comes first: when most slices are missing, the usual distance is itself a hole.
    steps = in_units_of(min(distances))
    return steps if all(steps) else in_units_of(median_low(distances))


def _count(frame: Frame) -> int:
    """The scanner's running number for a slice; 0 if it gives none."""
    if frame.in_stack_position is not None:
        return frame.in_stack_position
    return 0 if frame.instance.pixels.frames > 1 else frame.instance.number or 0


def _open_ends(volume: Slices) -> set[int]:
    """The ends at which slices may be missing: not the one where the numbering starts."""
    return {index for index in (0, len(volume) - 1) if _count(volume[index]) != 1}
