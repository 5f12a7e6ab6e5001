"""One file as a list of slices, whether it is classic, multi-frame or tiled."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.assembly.pixels import PixelData, locate_pixels
from mriqc_daemon.dicom.assembly.roles import Role, image_type, role_of
from mriqc_daemon.dicom.assembly.tiles import Tile, tiles_of
from mriqc_daemon.dicom.elements import skim
from mriqc_daemon.records.verdict import ImageReference


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    uid: str
    sop_class_uid: str
    number: int | None
    pixels: PixelData
    multi_frame: bool
    concatenation_uid: str
    concatenation_size: int
    first_frame: int
    """How many frames of its concatenation come before it."""


class Timing(NamedTuple):
    """What may tell the copies of a slice apart, the most telling first; 0 where absent."""

    echo_time: float
    echo_number: float
    temporal_position: float
    inversion_time: float
    b_value: float
    acquisition_number: float
    trigger_time: float


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One slice. Its geometry is empty where the header has none that makes sense."""

    instance: Instance
    index: int
    """Of the stored frame that holds it, from 0."""
    tile: Tile | None
    position: tuple[float, ...]
    """Of the first pixel's centre (LPS, mm)."""
    orientation: tuple[float, ...]
    """The direction along a row, then along a column."""
    spacing: tuple[float, ...]
    """Between rows, then between columns."""
    pitch: float | None
    """The distance to the next slice that the header suggests, at the least."""
    slope: float
    intercept: float
    image_type: tuple[str, ...]
    role: Role
    stack_id: str
    in_stack_position: int | None
    timing: Timing
    dimension_indices: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        area = self.tile or self.instance.pixels
        return area.rows, area.cols

    @property
    def is_placed(self) -> bool:
        return bool(self.position and self.orientation and self.spacing)

    def reference(self, slice_index: int) -> ImageReference:
        instance = self.instance
        if instance.pixels.frames > 1 or instance.concatenation_uid:
            number = instance.first_frame + self.index + 1
        else:
            number = slice_index + 1 if instance.number is None else instance.number
        frame = self.index + 1 if instance.multi_frame else None
        return ImageReference(instance.uid, instance.sop_class_uid, frame, number)


def read_frames(path: Path) -> list[Frame]:
    """The slices whose pixels are all there. Raises UserError if there is none."""
    skimmed = skim(path)
    header = Header.of(skimmed)
    pixels = locate_pixels(path, skimmed, header)
    instance = Instance(
        uid=header.code("SOPInstanceUID") or header.code("MediaStorageSOPInstanceUID"),
        sop_class_uid=header.code("SOPClassUID") or header.code("MediaStorageSOPClassUID"),
        number=header.integer("InstanceNumber"),
        pixels=pixels,
        multi_frame=pixels.frames > 1 or bool(header.items("PerFrameFunctionalGroupsSequence")),
        concatenation_uid=header.code("ConcatenationUID"),
        concatenation_size=header.integer("InConcatenationTotalNumber") or 0,
        first_frame=header.integer("ConcatenationFrameOffsetNumber") or 0,
    )
    if tiles := tiles_of(header, pixels):
        return [_frame(instance, 0, own, tile) for tile, own in tiles]
    return [
        _frame(instance, index, _frame_header(header, index))
        for index in range(pixels.intact_frames)
    ]


def header_of(frame: Frame) -> Header:
    """Read again, since the headers of a long series are too large to keep."""
    return _frame_header(Header.of(skim(frame.instance.pixels.path)), frame.index)


def _frame_header(header: Header, index: int) -> Header:
    groups = header.items("PerFrameFunctionalGroupsSequence")
    return header.overlaid(groups[index]) if index < len(groups) else header


def _frame(instance: Instance, index: int, header: Header, tile: Tile | None = None) -> Frame:
    position = tile.position if tile else header.numbers("ImagePositionPatient")
    spacing = header.numbers("PixelSpacing")
    distances = header.numbers("SpacingBetweenSlices") + header.numbers("SliceThickness")
    values = image_type(header)
    return Frame(
        instance=instance,
        index=index,
        tile=tile,
        position=position if len(position) == 3 else (),
        orientation=_checked_orientation(header.numbers("ImageOrientationPatient")),
        spacing=spacing if len(spacing) == 2 and 1e-4 < min(spacing) <= max(spacing) < 1e3 else (),
        pitch=min((abs(distance) for distance in distances if distance), default=None),
        slope=header.number("RescaleSlope") or 1.0,
        intercept=header.number("RescaleIntercept") or 0.0,
        image_type=values,
        role=Role.COLOUR if instance.pixels.colour else role_of(values),
        stack_id=header.code("StackID"),
        in_stack_position=header.integer("InStackPositionNumber"),
        timing=Timing(
            header.number("EffectiveEchoTime", "EchoTime") or 0,
            header.number("EchoNumbers") or 0,
            header.number("TemporalPositionIndex", "TemporalPositionIdentifier") or 0,
            header.number("InversionTimes", "InversionTime") or 0,
            header.number("DiffusionBValue") or 0,
            header.number("AcquisitionNumber") or 0,
            header.number("TriggerTime") or 0,
        ),
        dimension_indices=header.numbers("DimensionIndexValues"),
    )


@lru_cache(maxsize=256)
def _checked_orientation(cosines: tuple[float, ...]) -> tuple[float, ...]:
    """The cosines, if they are two unit vectors at about a right angle."""
    if len(cosines) != 6:
        return ()
    row, column = cosines[:3], cosines[3:]
    skew = sum(a * b for a, b in zip(row, column, strict=True))
    errors = (math.hypot(*row) - 1, math.hypot(*column) - 1, skew)
    return cosines if max(map(abs, errors)) < 0.1 else ()
