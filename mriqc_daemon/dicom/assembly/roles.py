"""What one frame shows, judging by its image type."""

import re
from enum import IntEnum
from functools import lru_cache

from mriqc_daemon.dicom.assembly import vendors
from mriqc_daemon.dicom.assembly.header import Header


class Role(IntEnum):
    """In the order in which a stack's volumes are listed."""

    MAGNITUDE = 0
    REAL = 1
    PHASE = 2
    """Or the imaginary part."""
    MAP = 3
    PROJECTION = 4
    LOCALIZER = 5
    COLOUR = 6


_GE_COMPONENTS: dict[int | None, str] = {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}
_RELAXATION = {"T1", "T2", "T2_STAR", "R2"}
_PATTERNS = {
    Role.LOCALIZER: r"LOCALI[SZ]ER|SCOUT|POSDISP",
    Role.PROJECTION: r"(CSA_)?(MIP|MINIP|MNIP|VRT|SSD)(_\w+)?|(MAX|MIN)_IP|MAXIMUM|MINIMUM"
    r"|PROJECTION(_IMAGE)?|PJN|COLLAPSE|HD_MIP|VOLREN",
    Role.PHASE: r"P|PHASE|PHASE_MAP|I|IMAGINARY",
    Role.MAP: r"(?!METABOLITE)\w*MAP|E?ADC(_\w+)?|(COL)?FA|EXP|TENSOR(_\w+)?|DIFFUSION_ANISO"
    r"|SUB|SUBTRACT(ION|ED)|DIVISION|(R|REL)?(CBF|CBV|MTT)|TTP|PBP|TTEST|T_TEST|Z_SCORE|GLM"
    r"|FF|FAT_FRAC(TION)?|R2_?STAR|B0|B1|MTR|VELOCITY_ENC|QUANTITY|SCREEN_SAVE|CSA_REPORT",
    Role.REAL: r"R|REAL|CR",
}


def image_type(header: Header) -> tuple[str, ...]:
    """The frame's type, followed by whatever else its vendor says about it."""
    standard = header.codes("FrameType") or header.codes("ImageType")
    component = header.code("ComplexImageComponent") or _GE_COMPONENTS.get(
        header.integer(vendors.GE_COMPLEX_COMPONENT), ""
    )
    return _joined(standard, component, header.codes(vendors.SIEMENS_XA_IMAGE_TYPE))


@lru_cache(maxsize=256)
def role_of(values: tuple[str, ...]) -> Role:
    for role, pattern in _PATTERNS.items():
        if any(re.fullmatch(pattern, value) for value in values):
            return role
    if values[-1:] == ("UNSPECIFIED",) and not _RELAXATION.isdisjoint(values):
        return Role.MAP  # newer Philips software no longer says MAP, but names no sequence either
    is_perfusion = {"ASL", "PERFUSION"}.intersection(values) and "MOCO" not in values
    return Role.MAP if is_perfusion and values[0] == "DERIVED" else Role.MAGNITUDE


@lru_cache(maxsize=256)
def _joined(standard: tuple[str, ...], component: str, private: tuple[str, ...]) -> tuple[str, ...]:
    values = (*standard, component, *private[2:])
    return tuple(dict.fromkeys(value.replace(" ", "_") for value in values if value))
