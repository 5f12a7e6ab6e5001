"""What was decided about a series."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FLAGGED = "flagged"
    NOT_CHECKED = "not_checked"
    FAILED = "failed"


class FindingKind(StrEnum):
    MOTION = "motion"
    GHOSTING = "ghosting"
    NOISE = "noise"
    SPIKE = "spike"
    ZIPPER = "zipper"
    WRAP_AROUND = "wrap_around"
    SIGNAL_LOSS = "signal_loss"
    INCOMPLETE = "incomplete"
    BLANK = "blank"
    UNUSUAL = "unusual"


class Plane(StrEnum):
    SAGITTAL = "sagittal"
    CORONAL = "coronal"
    AXIAL = "axial"


@dataclass(frozen=True)
class Stack:
    """A set of parallel slices of one size."""

    rows: int
    cols: int
    slices: int
    volumes: int
    spacing_mm: tuple[float, float, float | None]
    """Between rows, between columns and between slice centres (None for one slice)."""
    plane: Plane


@dataclass(frozen=True)
class ImageReference:
    """Where one slice came from."""

    sop_instance_uid: str
    sop_class_uid: str
    frame: int | None
    """Counted from 1; None in a single-frame instance."""
    number: int
    """The scanner's own image number, which is what people are shown."""


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    stack: int
    volume: int
    slices: tuple[int, ...]
    """Counted from 0 along the slice normal; for NIfTI, in file order."""
    images: tuple[ImageReference, ...] = ()


@dataclass(frozen=True)
class DetectorScore:
    """TFC and ICOCC object below their threshold, the artefact network above it."""

    score: float
    threshold: float
    counted: bool


@dataclass(frozen=True)
class Detectors:
    """Each is None where it did not run."""

    tfc: DetectorScore | None = None
    icocc: DetectorScore | None = None
    artefact: DetectorScore | None = None


@dataclass(frozen=True)
class Measurements:
    """The classic figures. Each is None where the image does not allow it."""

    snr: float | None = None
    ghosting_ratio: float | None = None
    sharpness: float | None = None
    uniformity: float | None = None


@dataclass(frozen=True)
class ScoredVolume:
    stack: int
    volume: int
    score: float
    detectors: Detectors
    measurements: Measurements
    slice_scores: tuple[float, ...]
    """One for each slice, on the scale of `score`."""
    images: tuple[ImageReference, ...]
    """One for each slice; empty for NIfTI."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str | None = None
    """A plain sentence for `not_checked` and `failed`."""
    stacks: tuple[Stack, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Worst first; empty unless flagged."""
    volumes: tuple[ScoredVolume, ...] = ()
    """Worst first; empty if nothing was scored."""
    threshold: float | None = None
    """A `score` above this is flagged."""
    baseline: str | None = None
    """The name and version of the baseline that judged it."""
    model_version: str | None = None
    unscored: Measurements = Measurements()
    """Of the first volume, where only a baseline could have scored it."""

    @property
    def score(self) -> float | None:
        return self.volumes[0].score if self.volumes else None

    @property
    def detectors(self) -> Detectors:
        return self.volumes[0].detectors if self.volumes else Detectors()

    @property
    def measurements(self) -> Measurements:
        return self.volumes[0].measurements if self.volumes else self.unscored
