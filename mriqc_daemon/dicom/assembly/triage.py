"""Which images of a series are judged, and why the others are not."""

from collections.abc import Collection, Sequence

from mriqc_daemon.dicom.assembly import vendors
from mriqc_daemon.dicom.assembly.acquisition import is_echo_planar, is_inversion_recovery
from mriqc_daemon.dicom.assembly.frames import Frame
from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.assembly.roles import Role, image_type
from mriqc_daemon.dicom.assembly.stacks import FrameStack, Slices
from mriqc_daemon.dicom.assembly.wording import mentions, series_name
from mriqc_daemon.records.verdict import Plane, Stack

_MAX_LOCALIZER_SLICES = 20
_MIN_LOCALIZER_THICKNESS_MM = 7

_NOT_JUDGED = {
    Role.REAL: "Real-part images are not checked.",
    Role.PHASE: "Phase and imaginary-part images are not checked.",
    Role.MAP: "Derived maps are not checked.",
    Role.PROJECTION: "Projections derived from other images are not checked.",
    Role.LOCALIZER: "Localizers are not checked.",
    Role.COLOUR: "Colour images are not checked.",
}
_CALIBRATION = "Calibration scans are not checked."

_LOCALIZER_NAME = (
    r"\w*locali[sz]\w*|\w*scout\w*|\w*survey|\d?loc\d?|\w*plane ?loc|(3|three|tri) ?pl(ane?)?"
    r"|locator|scano(gram)?|smart ?brain|(tri)?pilot|reperage|repérage"
)
_CALIBRATION_NAME = r"calibration|(asset|pure) ?cal|cal (head|body)|(sense|coil) ?ref|ref ?scan"
_PROJECTION_NAME = r"\w?mips?|min ?ip|mnip|pjn"
_MAP_NAME = (
    r"[de]?adc|apparent diffusion|(col)?fa(?! \d)|fractional aniso\w*|\w*maps?"
    r"|s?sub(?! \d)|subtract\w*|(r|rel)?(cbf|cbv|mtt)|ttp|tmax|ktrans|cerebral blood"
    r"|fat ?frac\w*|r2 ?star|qsm"
)
_DIFFUSION_NAME = r"[de]?dwi?\d*|dti\d*|dki|dsi|diff|diffusion|dwi(se|tse|ssh)|tracew?|resolve"
_ASL_NAME = r"(3d|p|c|pc|e)?asl\w*"
_FIELD_MAP_NAME = r"(field|b0|b1|f) ?map\w*|fm2d\w*|b0rf|3db0\w*"


def judged_role(frames: Collection[Frame], header: Header) -> Role | None:
    """Magnitude images; failing those, the real images of a phase-sensitive inversion recovery."""
    best = min(frame.role for frame in frames)
    if best is Role.MAGNITUDE or (best is Role.REAL and is_inversion_recovery(header)):
        return best
    return None


def exemption(frames: Collection[Frame], stacks: Sequence[Stack], header: Header) -> str | None:
    """Why the series is never judged, if so."""
    name = series_name(header)
    if mentions(name, _LOCALIZER_NAME):
        return _NOT_JUDGED[Role.LOCALIZER]
    if judged_role(frames, header) is None:
        return _NOT_JUDGED[min(frame.role for frame in frames)]
    if mentions(name, _CALIBRATION_NAME):
        return _CALIBRATION
    if "DERIVED" in image_type(header):
        is_rotating = len(stacks) > 3 and all(stack.slices == 1 for stack in stacks)
        if is_rotating or mentions(name, _PROJECTION_NAME):
            return _NOT_JUDGED[Role.PROJECTION]
        if mentions(name, _MAP_NAME):
            return _NOT_JUDGED[Role.MAP]
    return _NOT_JUDGED[Role.LOCALIZER] if _is_laid_out_as_localizer(stacks, header) else None


def baseline_need(frames: Collection[Frame], header: Header) -> str | None:
    """Why only its own protocol can judge the series, if so: ghosts and voids are normal in it."""
    types = {value for values in {frame.image_type for frame in frames} for value in values}
    said = " ".join(
        [series_name(header), header.code("AcquisitionContrast"), *sorted(types)]
        + [header.code(attribute) for attribute in vendors.SEQUENCE_NAMES]
    )
    if mentions(said, _DIFFUSION_NAME) or any(frame.timing.b_value > 0 for frame in frames):
        kind = "Diffusion images"
    elif mentions(said, _ASL_NAME) or header.code("ArterialSpinLabelingContrast"):
        kind = "Arterial spin labelling images"
    elif mentions(said, _FIELD_MAP_NAME):
        kind = "Field maps"
    elif is_echo_planar(header) or mentions(said, "bold|fmri"):
        kind = "Echo-planar images"
    else:
        return None
    return f"{kind} are not checked until their protocol has a baseline."


def candidates(stacks: Sequence[FrameStack], role: Role) -> list[tuple[int, int, Slices]]:
    """The volumes of that role with their indices, less a lone reference slice beside a stack."""
    volumes = [
        (stack_index, volume_index, volume)
        for stack_index, stack in enumerate(stacks)
        for volume_index, volume in enumerate(stack.volumes)
        if volume[0].role is role
    ]
    if any(len(volume) > 2 for _, _, volume in volumes):
        return [entry for entry in volumes if len(stacks[entry[0]].depths) > 1]
    return volumes


def _is_laid_out_as_localizer(stacks: Sequence[Stack], header: Header) -> bool:
    """A few slices in each of three planes, or a few thick ones in two."""
    slices = sorted(stack.slices for stack in stacks)
    if len(slices) < 2 or slices[-1] > min(_MAX_LOCALIZER_SLICES, 8 * slices[-2]):
        return False
    planes = {stack.plane for stack in stacks}
    is_thick = (header.number("SliceThickness") or 0) >= _MIN_LOCALIZER_THICKNESS_MM
    return len(planes) == len(Plane) or (len(planes) == 2 and is_thick and len(stacks) <= 3)
