"""The report's vocabulary: standard codes where there are any (PS3.16), and otherwise our own."""

from pydicom.sr.coding import Code

from mriqc_daemon.records.report import Review
from mriqc_daemon.records.verdict import FindingKind

PRIVATE_SCHEME = "99MRIQC"


def _private(value: str, meaning: str) -> Code:
    return Code(value, PRIVATE_SCHEME, meaning)


MEASUREMENT_REPORT = Code("126000", "DCM", "Imaging Measurement Report")
LANGUAGE = Code("121049", "DCM", "Language of Content Item and Descendants")
ENGLISH = Code("en", "RFC5646", "English")
OBSERVER_TYPE = Code("121005", "DCM", "Observer Type")
DEVICE = Code("121007", "DCM", "Device")
DEVICE_UID = Code("121012", "DCM", "Device Observer UID")
DEVICE_NAME = Code("121013", "DCM", "Device Observer Name")
PROCEDURE_REPORTED = Code("121058", "DCM", "Procedure reported")
MRI = Code("25056-3", "LN", "MRI unspecified body region")
MEASUREMENTS = Code("126010", "DCM", "Imaging Measurements")
MEASUREMENT_GROUP = Code("125007", "DCM", "Measurement Group")
TRACKING_IDENTIFIER = Code("112039", "DCM", "Tracking Identifier")
TRACKING_UID = Code("112040", "DCM", "Tracking Unique Identifier")
ALGORITHM_NAME = Code("111001", "DCM", "Algorithm Name")
ALGORITHM_VERSION = Code("111003", "DCM", "Algorithm Version")
SOURCE_IMAGE = Code("121112", "DCM", "Source of Measurement")
COMMENT = Code("121106", "DCM", "Comment")

ASSESSMENT = Code("111050", "DCM", "Quality Assessment")
MEETS_STANDARD = Code("111237", "DCM", "Usable - Meets the quality control standard")
BELOW_STANDARD = Code("111236", "DCM", "Usable - Does not meet the quality control standard")
UNUSABLE = Code("111235", "DCM", "Unusable - Quality renders image unusable")
NOT_ATTEMPTED = Code("114007", "DCM", "Measurement not attempted")
FAILURE = Code("114006", "DCM", "Measurement failure")
CONTROL_STANDARD = Code("111051", "DCM", "Quality Control Standard")
SITE_STANDARD = Code("111240", "DCM", "Institutionally defined quality control standard")
RATING = Code("111029", "DCM", "Image Quality Rating")
SNR = Code("111787", "DCM", "Signal to Noise Ratio")

NO_UNITS = Code("1", "UCUM", "no units")
ZERO_TO_100 = Code("{0:100}", "UCUM", "range:0:100")
YES = Code("373066001", "SCT", "Yes")
NO = Code("373067005", "SCT", "No")

FINDING = Code("111052", "DCM", "Quality Finding")
FINDINGS = {
    FindingKind.MOTION: Code("RID11423", "RADLEX", "Motion related artifact"),
    FindingKind.GHOSTING: Code("RID11426", "RADLEX", "Ghost"),
    FindingKind.NOISE: Code("130578", "DCM", "Poor SNR"),
    FindingKind.SPIKE: Code("111207", "DCM", "Image artifact(s)"),
    FindingKind.ZIPPER: Code("111207", "DCM", "Image artifact(s)"),
    FindingKind.WRAP_AROUND: Code("RID11395", "RADLEX", "Phase wraparound artifact"),
    FindingKind.SIGNAL_LOSS: Code("RID11408", "RADLEX", "Non-uniform signal intensity artifact"),
    FindingKind.INCOMPLETE: Code("130576", "DCM", "Anatomy coverage incomplete"),
    FindingKind.BLANK: Code("111213", "DCM", "No image"),
    FindingKind.UNUSUAL: Code("111207", "DCM", "Image artifact(s)"),
}

KIND = _private("KIND", "Kind of fault")
KINDS = {kind: _private(kind.name, kind.replace("_", " ").capitalize()) for kind in FindingKind}
IMAGE_NUMBERS = _private("IMAGES", "Image numbers")
SUMMARY = _private("SUMMARY", "Summary")
BASELINE = _private("BASELINE", "Baseline")
REVIEW = _private("REVIEW", "Review by a person")
REVIEWS = {
    Review.AGREED: _private("AGREED", "Fault confirmed"),
    Review.NOTHING_WRONG: _private("NOTHING_WRONG", "Nothing wrong"),
}
SCORE = _private("SCORE", "Fault score")
THRESHOLD = _private("THRESHOLD", "Fault score threshold")
GHOSTING_RATIO = _private("GHOST_RATIO", "Ghosting ratio")
SHARPNESS = _private("SHARPNESS", "Sharpness")
UNIFORMITY = _private("UNIFORMITY", "Uniformity")
DETECTORS = {
    field: (
        _private(f"{prefix}_SCORE", f"{name} score"),
        _private(f"{prefix}_THRESHOLD", f"{name} threshold"),
        _private(f"{prefix}_COUNTED", f"{name} counted in the verdict"),
    )
    for field, prefix, name in (
        ("tfc", "TFC", "TFC"),
        ("icocc", "ICOCC", "ICOCC"),
        ("artefact", "NET", "Artefact network"),
    )
}
"""The score, the threshold and whether it counted, by field of `Detectors`."""
