"""Reads how a series was acquired from classic or Enhanced attributes."""

import re
from datetime import datetime

import numpy as np
from pydicom.valuerep import DT

from mriqc_daemon.dicom.assembly import vendors
from mriqc_daemon.dicom.assembly.anatomy import anatomy, body_part
from mriqc_daemon.dicom.assembly.header import Attribute, Header
from mriqc_daemon.dicom.assembly.stacks import FrameStack, Slices
from mriqc_daemon.dicom.assembly.wording import mentions, series_name
from mriqc_daemon.records.acquisition import Acquisition

_ECHO_FAMILIES = {"SPIN": ["SE"], "GRADIENT": ["GR"], "BOTH": ["SE", "GR"]}
_PACKAGING = {"PRIMARY", "SECONDARY", "NONE", "OTHER", "MAGNITUDE", "MOSAIC", "VFRAME", "MFSPLIT"}
_FAT_SUPPRESSION = r"s?fs|fat ?sat|fatsat\w*|spair|spir|stir|tirm fs|water"
_NO_AGENT = r"no|none|n a|nil|ohne|sans|0"
_CONTRAST_NAME = r"post|postcontrast|gd|gad|gado\w*|km|ce|\+ c|c \+"
_BEFORE_CONTRAST_NAME = r"pre|precontrast|non|without|wo|ohne|nativ|sans|post (fossa|op|cor|sag)"


def read_acquisition(header: Header, stack: FrameStack, volume: Slices) -> Acquisition:
    """From the header of one slice of `volume`."""
    frame = volume[0]
    rows, cols = frame.shape
    height, width = rows * frame.spacing[0], cols * frame.spacing[1]
    to_centre = np.array([width - frame.spacing[1], height - frame.spacing[0]]) / 2
    corner = np.add(frame.position, volume[-1].position) / 2
    x, y, z = (corner + to_centre @ np.reshape(frame.orientation, (2, 3))).round(2).tolist()
    echo_train_length = _positive(header, "EchoTrainLength")
    ge_duration_us = _positive(header, vendors.GE_DURATION_US)
    return Acquisition(
        anatomy=anatomy(header),
        body_part=body_part(header),
        laterality=_laterality(header),
        protocol_name=series_name(header) or header.text("ProtocolName"),
        sequence=" ".join(_sequence(header)),
        dimensions=kind if (kind := header.code("MRAcquisitionType")) in ("2D", "3D") else "",
        reconstruction=" ".join(value for value in frame.image_type if value not in _PACKAGING),
        fat_suppressed=_is_fat_suppressed(header, frame.image_type),
        contrast_given=_is_contrast_given(header),
        dynamic=_is_dynamic(header, stack),
        repetition_time_ms=_positive(header, "RepetitionTime"),
        echo_time_ms=_positive(header, "EffectiveEchoTime", "EchoTime"),
        inversion_time_ms=_positive(header, "InversionTimes", "InversionTime"),
        flip_angle_deg=_positive(header, "FlipAngle"),
        echo_train_length=int(echo_train_length) if echo_train_length else None,
        averages=_positive(header, "NumberOfAverages"),
        pixel_bandwidth_hz=_positive(header, "PixelBandwidth"),
        matrix=_matrix(header),
        field_of_view_mm=(round(height, 1), round(width, 1)),
        slice_thickness_mm=_positive(header, "SliceThickness"),
        coil=header.text("ReceiveCoilName") or header.text(vendors.SIEMENS_COIL),
        software_version=header.text("SoftwareVersions").replace("\\", " "),
        centre_lps_mm=(x, y, z),
        acquired_at=_acquired_at(header),
        duration_s=_positive(header, "AcquisitionDuration")
        or (ge_duration_us / 1e6 if ge_duration_us else None)
        or vendors.siemens_setting(header, b"lTotalScanTimeSec"),
    )


def is_echo_planar(header: Header) -> bool:
    names = " ".join(header.code(attribute) for attribute in vendors.SEQUENCE_NAMES)
    return (
        "EP" in header.codes("ScanningSequence")
        or header.code("EchoPlanarPulseSequence") == "YES"
        or mentions(names, r"(fe|se)?epi\w*|ep(fid|se|2d|3d)\w*")
    )


def is_inversion_recovery(header: Header) -> bool:
    return (
        "IR" in header.codes("ScanningSequence")
        or header.code("InversionRecovery") == "YES"
        or _positive(header, "InversionTimes", "InversionTime") is not None
    )


def _positive(header: Header, *attributes: Attribute) -> float | None:
    """Scanners write 0 for what does not apply."""
    number = header.number(*attributes)
    return round(float(number), 4) if number and number > 0 else None


def _sequence(header: Header) -> list[str]:
    said = {
        *header.codes("ScanningSequence"),
        *_ECHO_FAMILIES.get(header.code("EchoPulseSequence"), []),
        "IR" if header.code("InversionRecovery") == "YES" else "",
        "EP" if is_echo_planar(header) else "",
    }
    return [term for term in ("SE", "GR", "IR", "EP", "RM") if term in said]


def _laterality(header: Header) -> str:
    sides = map(header.code, ("FrameLaterality", "ImageLaterality", "Laterality"))
    return next((side for side in sides if side in ("L", "R", "B")), "")


def _is_fat_suppressed(header: Header, image_type: tuple[str, ...]) -> bool:
    return (
        not {"FS", "SFS", "WE"}.isdisjoint(header.codes("ScanOptions"))
        or not {"W", "WATER"}.isdisjoint(image_type)
        or "FAT" in header.code("SpectrallySelectedSuppression")
        or header.code("SpectrallySelectedExcitation") == "WATER"
        or mentions(series_name(header), _FAT_SUPPRESSION)
    )


def _is_contrast_given(header: Header) -> bool:
    if administered := header.code("ContrastBolusAgentAdministered"):
        return administered == "YES"
    name, agent = series_name(header), header.text("ContrastBolusAgent")
    if mentions(name, _BEFORE_CONTRAST_NAME):
        return False  # some scanners name the exam's agent in every series
    return (
        bool(agent and not mentions(agent.split()[0], _NO_AGENT))
        or bool(header.items("ContrastBolusAgentSequence"))
        or mentions(name, _CONTRAST_NAME)
    )


def _is_dynamic(header: Header, stack: FrameStack) -> bool:
    """Several volumes that differ only in time, here or, by the header, in sister series."""
    if is_echo_planar(header) or any(volume[0].timing.b_value for volume in stack.volumes):
        return False
    contrasts = {
        (first.image_type, first.stack_id, first.timing.echo_time, first.timing.inversion_time)
        for first in (volume[0] for volume in stack.volumes)
    }
    return (
        len(contrasts) < len(stack.volumes)
        or (header.integer("NumberOfTemporalPositions") or 0) > 1
        or mentions(series_name(header), r"dyn|dynami\w+|dce")
    )


def _matrix(header: Header) -> tuple[int, int] | None:
    steps = header.numbers("AcquisitionMatrix")
    if len(steps) == 4:
        # Frequency rows, frequency columns, phase rows, phase columns. Vendors agree that
        # "rows" counts the samples along a row, which are the image's columns.
        rows, cols = int(steps[1] or steps[3]), int(steps[0] or steps[2])
    else:
        rows = header.integer("MRAcquisitionFrequencyEncodingSteps") or 0
        cols = header.integer("MRAcquisitionPhaseEncodingStepsInPlane") or 0
        if header.code("InPlanePhaseEncodingDirection").startswith("COL"):
            rows, cols = cols, rows
    return (rows, cols) if rows and cols else None


def _acquired_at(header: Header) -> datetime | None:
    moments = [header.code("AcquisitionDateTime")] + [
        header.code(f"{event}Date") + header.code(f"{event}Time").replace(":", "")
        for event in ("Acquisition", "Series", "Content")
    ]
    for moment in moments:
        if re.match(r"(19[89]|20\d)\d{9}", moment):  # anonymisers write the year 1
            has_offset = "+" in moment or "-" in moment
            try:
                found = DT(moment if has_offset else moment + header.code("TimezoneOffsetFromUTC"))
            except ValueError:
                continue
            return datetime.combine(found.date(), found.timetz())
    return None
