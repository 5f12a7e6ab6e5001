"""A series' volumes, ready to be looked at, so that only the worker ever decodes pixels.

Each file is a line of JSON, then the slices, then the fault map, a byte for each value. A byte
holds the square root of the signal, which keeps the faint ghosts and noise in the background.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from mriqc_daemon.imaging.preprocess import canonical, reorientation
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.imaging.volume import Image, Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind, Verdict

FILE_NAME = "preview"
"""That of the worst volume. The others' names go on with their source."""
MAX_SIDE = 640
MAX_VOXELS = 16 << 20
MAX_DECODED_VOXELS = 4 << 20
"""A larger volume is not worth decoding for its picture alone."""
SAMPLED_VOXELS = 20_000
WHITE_PERCENTILE = 99.7
HEADROOM = 1.6
UNPLACED = (FindingKind.INCOMPLETE, FindingKind.BLANK, FindingKind.UNUSUAL)
FAINTEST_PEAK = 0.1
FAULT_LEVEL = 128
FAULT_COLOUR = (255, 190, 77)

Bytes = NDArray[np.uint8]
Source = tuple[int, int]
"""A stack and one of its volumes."""


@dataclass(frozen=True)
class Layout:
    """Slices keep their stored order. Each is turned to the radiological view."""

    shape: tuple[int, int, int]
    fault_shape: tuple[int, int, int] | None
    size_mm: tuple[float, float]
    """Height and width."""
    step_mm: float
    """From slice to slice; negative against the usual direction of the plane."""
    letters: tuple[str, str, str, str]
    """The patient's directions at the top, right, bottom and left."""
    white: float
    """The share of the stored range that is best shown as white."""
    numbers: tuple[int, ...]
    """The scanner's own, one for each slice."""
    source: Source


@dataclass(frozen=True, eq=False)
class Preview:
    layout: Layout
    slices: Bytes
    faults: Bytes | None
    written_at: int
    """In nanoseconds: a later verdict leaves a later preview."""

    def opening_slice(self, verdict: Verdict) -> int:
        """The worst of those that the first finding names, or of all. The middle if unscored."""
        count, scores = len(self.slices), self.scores(verdict)
        found = (f for f in verdict.findings if (f.stack, f.volume) == self.layout.source)
        named = [at for at in next((f.slices for f in found), ()) if at < count] or range(count)
        return max(named, key=lambda at: (scores[at] if scores else 0, -abs(at - count // 2)))

    def scores(self, verdict: Verdict) -> tuple[float, ...]:
        """One for each slice. Empty if none were scored, or the verdict is on fewer images."""
        scored = (v for v in verdict.volumes if (v.stack, v.volume) == self.layout.source)
        scores = next((volume.slice_scores for volume in scored), ())
        return scores if len(scores) == len(self.slices) else ()

    def picture(self, index: int, side: int, *, outlined: bool = False) -> Pillow.Image:
        """One slice in its true proportions, `side` pixels along its longer edge."""
        height, width = (
            max(round(side * mm / max(self.layout.size_mm)), 1) for mm in self.layout.size_mm
        )
        grey = np.clip(np.linspace(0, 1, 256) ** 2 / self.layout.white, 0, 1) * 255
        picture = Pillow.fromarray(grey.astype(np.uint8)[self.slices[index]])
        picture = picture.resize((width, height), Pillow.Resampling.BICUBIC)
        if outlined and self.faults is not None:
            coarse = Pillow.fromarray(np.array(self.faults[index]))
            inside = (
                np.array(coarse.resize(picture.size, Pillow.Resampling.BILINEAR)) >= FAULT_LEVEL
            )
            around = np.pad(inside, 2)
            core = around[4:, 2:-2] & around[:-4, 2:-2] & around[2:-2, 4:] & around[2:-2, :-4]
            picture = picture.convert("RGB")
            picture.paste(FAULT_COLOUR, mask=Pillow.fromarray(inside & ~core))
        return picture


def keep_preview(
    folder: Path, scan: Scan, verdict: Verdict, worst: Volume | None, fault_map: Image | None
) -> None:
    """Of each scored volume, or of the first where none was scored. It never costs a verdict."""
    with suppress(UserError, OSError):
        for earlier in folder.glob(f"{FILE_NAME}*"):
            earlier.unlink()
        for place, shown in enumerate(_shown(scan, verdict)):
            numbers = [image.number for image in shown.images]
            source = (shown.stack, shown.index)
            if place:
                write_preview(folder, shown.load(), None, numbers, source, _name(source))
            else:
                faults = None if fault_map is None else _behind_findings(fault_map, verdict, source)
                write_preview(folder, worst or shown.load(), faults, numbers, source)


def _behind_findings(fault_map: Image, verdict: Verdict, source: Source) -> Image | None:
    """The map of just the slices that a finding names, each scaled to its own peak."""
    named = [
        index
        for finding in verdict.findings
        if (finding.stack, finding.volume) == source and finding.kind not in UNPLACED
        for index in finding.slices
    ]
    if not named:
        return None
    faults = np.zeros_like(fault_map)
    faults[named] = fault_map[named]
    faults /= faults.max(axis=(1, 2), keepdims=True).clip(FAINTEST_PEAK)
    return faults


def _shown(scan: Scan, verdict: Verdict) -> list[ScanVolume]:
    """The worst first."""

    def is_small(volume: ScanVolume) -> bool:
        stack = scan.stacks[volume.stack]
        return stack.slices * stack.rows * stack.cols <= MAX_DECODED_VOXELS

    by_source = {(volume.stack, volume.index): volume for volume in scan.volumes}
    if scored := [by_source[each.stack, each.volume] for each in verdict.volumes]:
        return [scored[0], *filter(is_small, scored[1:])]
    return list(filter(is_small, scan.volumes))[:1]


def _name(source: Source) -> str:
    return f"{FILE_NAME}-{source[0]}-{source[1]}"


def write_preview(
    folder: Path,
    volume: Volume,
    fault_map: Image | None = None,
    numbers: Sequence[int] = (),
    source: Source = (0, 0),
    name: str = FILE_NAME,
) -> None:
    """`fault_map` is from 0 to 1, of any size, and laid out like `volume`."""
    turn, shown = reorientation(volume), canonical(volume)
    in_plane = replace(turn, flipped=tuple(axis for axis in turn.flipped if axis))
    black, white, top = _levels(volume.voxels)
    slices = in_plane.apply(_as_bytes(volume.voxels, black, top))
    faults = None if fault_map is None else (in_plane.apply(fault_map) * 255).astype(np.uint8)
    step_mm, row_mm, col_mm = shown.spacing_mm
    down, right = shown.affine[:3, 1], shown.affine[:3, 2]
    layout = Layout(
        shape=slices.shape,
        fault_shape=None if faults is None else faults.shape,
        size_mm=(shown.voxels.shape[1] * row_mm, shown.voxels.shape[2] * col_mm),
        step_mm=-step_mm if 0 in turn.flipped else step_mm,
        letters=(_letters(-down), _letters(right), _letters(down), _letters(-right)),
        white=(white - black) / (top - black),
        numbers=tuple(numbers or range(1, len(slices) + 1)),
        source=source,
    )
    partial = folder / f"{FILE_NAME}.part"
    with partial.open("wb") as file:
        file.write(msgspec.json.encode(layout) + b"\n")
        file.write(np.ascontiguousarray(slices).data)
        file.write(b"" if faults is None else faults.tobytes())
    partial.replace(folder / name)


def read_preview(folder: Path, source: Source | None = None) -> Preview | None:
    """Of that volume, or with none named, of the worst."""
    worst = _read(folder / FILE_NAME)
    if source is None or (worst and worst.layout.source == source):
        return worst
    return _read(folder / _name(source))


def _read(path: Path) -> Preview | None:
    """None if there is none, or a power cut has damaged it. Slices are read as they are used."""
    try:
        with path.open("rb") as file:
            line = file.readline()
            layout = msgspec.json.decode(line, type=Layout)
            slices = np.memmap(file, np.uint8, "r", len(line), layout.shape)
            shape, offset = layout.fault_shape, len(line) + slices.size
            faults = np.memmap(file, np.uint8, "r", offset, shape) if shape else None
            return Preview(layout, slices, faults, os.fstat(file.fileno()).st_mtime_ns)
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return None


def _levels(voxels: Image) -> tuple[float, float, float]:
    """Black, white, and the brightest value that is kept apart from brighter ones."""
    picks = np.random.default_rng(0).integers(voxels.size, size=SAMPLED_VOXELS)
    sample = voxels[np.unravel_index(picks, voxels.shape)]
    black = float(sample.min())
    signal = sample[sample > black]
    span = float(np.percentile(signal, WHITE_PERCENTILE)) - black if signal.size else 1.0
    return black, black + span, black + span * HEADROOM


def _as_bytes(voxels: Image, black: float, top: float) -> Bytes:
    count, rows, cols = voxels.shape
    shrink = int(np.ceil(max(max(rows, cols) / MAX_SIDE, np.sqrt(voxels.size / MAX_VOXELS))))
    stored = np.empty((count, -(-rows // shrink), -(-cols // shrink)), np.uint8)
    for index, image in enumerate(voxels):  # one at a time, to stay in the processor's cache
        small = np.asarray(Pillow.fromarray(image).reduce(shrink)) if shrink > 1 else image
        scaled = (small - np.float32(black)) * np.float32(255**2 / (top - black))
        stored[index] = np.sqrt(scaled.clip(0, 255**2, out=scaled), out=scaled).round(out=scaled)
    return stored


def _letters(direction_lps: NDArray[np.float64]) -> str:
    """One letter, or more for an oblique direction, the strongest first."""
    unit = direction_lps / np.linalg.norm(direction_lps)
    axes = [axis for axis in np.argsort(-np.abs(unit)) if abs(unit[axis]) > 0.35]
    return "".join(("LPH" if unit[axis] > 0 else "RAF")[axis] for axis in axes)
