"""What to try about a finding. All advice comes from this table, and none is about the patient."""

import re

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.verdict import Finding, FindingKind, Stack
from mriqc_daemon.records.wording import describe

ADVICE = {
    FindingKind.MOTION: "Repeat if the patient can keep still.",
    FindingKind.GHOSTING: "Add gating or saturation, or swap the phase direction, and repeat.",
    FindingKind.NOISE: "Check that the coil is plugged in and its elements are on, and repeat.",
    FindingKind.SPIKE: "Repeat once. If the stripes come back, tell the physicist.",
    FindingKind.ZIPPER: "Shut the door fully, check for equipment in the room, and repeat.",
    FindingKind.WRAP_AROUND: (
        "If it covers the area of interest, repeat with phase oversampling or a larger field of"
        " view."
    ),
    FindingKind.SIGNAL_LOSS: (
        "If metal is not expected, follow the MR safety procedure. Check the coil too."
    ),
    FindingKind.INCOMPLETE: "Send the series again from the scanner.",
    FindingKind.BLANK: "Check the coil's connection and the slice positions, and repeat.",
    FindingKind.UNUSUAL: "Look through the images, and check the coil and the positioning.",
}
TIMED_ADVICE = "This may be a dynamic series: tell the radiologist before the patient leaves."
NEEDS_NO_SCANNING = (FindingKind.SIGNAL_LOSS, FindingKind.INCOMPLETE, FindingKind.UNUSUAL)
PERFUSION_NAME = re.compile(r"perf|dsc|dce|twist|tricks|bolus|arterial|portal", re.IGNORECASE)

NOT_LOOKED_FOR = (
    "failed fat suppression",
    "wrong coverage or angulation",
    "contrast timing",
    "geometric distortion",
    "chemical shift",
    "truncation",
    "any disease",
)


def advise(
    findings: tuple[Finding, ...], acquisition: Acquisition, stacks: tuple[Stack, ...]
) -> tuple[str, str]:
    """What was found, and what to try.

    Signal loss may be metal, so it is always mentioned and its advice displaces any other.
    """
    worst = findings[0]
    lead = next((f for f in findings if f.kind is FindingKind.SIGNAL_LOSS), worst)
    found = " ".join(map(describe, dict.fromkeys([worst, lead])))
    if lead.kind not in NEEDS_NO_SCANNING and _is_timed(acquisition, stacks):
        return found, TIMED_ADVICE
    return found, ADVICE[lead.kind]


def _is_timed(acquisition: Acquisition, stacks: tuple[Stack, ...]) -> bool:
    """Whether it may follow an injection. Headers often omit the agent, so any hint will do."""
    return (
        acquisition.dynamic
        or acquisition.may_be_a_phase
        or (acquisition.contrast_given and any(stack.volumes > 1 for stack in stacks))
        or bool(PERFUSION_NAME.search(acquisition.protocol_name))
    )
