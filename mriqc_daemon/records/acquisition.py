"""How a series was acquired, as far as its headers tell."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

LONGEST_FAT_NULLING_MS = 300
"""A longer inversion time makes a gradient echo too slow to follow a bolus."""


class Anatomy(StrEnum):
    HEAD = "head"
    OTHER = "other"
    UNNAMED = "unnamed"


@dataclass(frozen=True)
class Acquisition:
    """Text is empty, and a number None, where the headers are silent."""

    anatomy: Anatomy = Anatomy.UNNAMED
    body_part: str = ""
    laterality: str = ""
    protocol_name: str = ""
    sequence: str = ""
    """The pulse sequence family in the standard's terms, such as `SE`, `GR IR` or `EP`."""
    dimensions: str = ""
    """`2D` or `3D`."""
    reconstruction: str = ""
    """What tells two reconstructions of one acquisition apart: image type, Dixon part, filter."""
    fat_suppressed: bool = False
    contrast_given: bool = False
    dynamic: bool = False
    """Several time points of a structural sequence."""
    repetition_time_ms: float | None = None
    echo_time_ms: float | None = None
    inversion_time_ms: float | None = None
    flip_angle_deg: float | None = None
    echo_train_length: int | None = None
    averages: float | None = None
    pixel_bandwidth_hz: float | None = None
    matrix: tuple[int, int] | None = None
    """Acquired (rows, columns), before any zero-filling."""
    field_of_view_mm: tuple[float, float] | None = None
    slice_thickness_mm: float | None = None
    coil: str = ""
    software_version: str = ""
    centre_lps_mm: tuple[float, float, float] | None = None
    acquired_at: datetime | None = None
    """By the scanner's clock; naive unless the header gives its offset."""
    duration_s: float | None = None

    @property
    def may_be_a_phase(self) -> bool:
        """Of a dynamic exam whose phases are series of their own, and say nothing of each other."""
        is_fast = "GR" in self.sequence and (self.inversion_time_ms or 0) < LONGEST_FAT_NULLING_MS
        return self.contrast_given and self.dimensions == "3D" and is_fast
