"""Whether a series shows a head, from the most trustworthy attribute that says."""

from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.assembly.wording import mentions, series_name
from mriqc_daemon.records.acquisition import Anatomy

_HEAD = (
    r"head(neck)?|\w*brain|skull|cranium|cranial|cerebr\w+|cerebellum|orbits?|iacs?|iams?|sella"
    r"|pituitary|hippocamp\w+|circle ?of ?willis|kopf|sch(ä|ae)del|(ge)?hirn|cr[aâá]ne[o]?"
    r"|cr[aâ]nio|cerveau|enc[eé](ph|f)al\w+|hersenen|schedel|頭部\w*|头部\w*|脳\w*|голов\w+"
)
_OTHER = (
    r"\w*spine|spinal|cervical|thoracic|lumbar|sacrum|[bhl]ws|rachis|knees?|knie|genou|shoulders?"
    r"|schulter|hips?|femur|femoral|humer\w+|ankles?|foot|feet|wrists?|hands?|elbows?|fingers?"
    r"|thighs?|legs?|arms?|forearm|calf|extremity|abdomen\w*|abdo?|liver|mrcp|pancrea\w+|kidneys?"
    r"|renal|pelvis|pelvic|prostate|rectum|uterus|cervix|bladder|breasts?|mamma|heart|cardiac"
    r"|chest|thorax|aorta|neck|plexus|tmj|whole ?body|fetal|foetal|fetus|phantom"
)
_SAYS_NOTHING = r"unknown|other|none|undefined|anonymi[sz]ed|anon"
_HEAD_CODES = {"T-A0100", "12738006", "T-D1100", "69536005", "T-11100", "89546000"}


def body_part(header: Header) -> str:
    """Body Part Examined, or else the meaning of the anatomic region's code."""
    named = [header.text("BodyPartExamined"), *(r.text("CodeMeaning") for r in _regions(header))]
    return next((name.upper() for name in named if name and not mentions(name, _SAYS_NOTHING)), "")


def anatomy(header: Header) -> Anatomy:
    if part := body_part(header):
        return Anatomy.HEAD if _named_in(part) is Anatomy.HEAD else Anatomy.OTHER
    if any(region.code("CodeValue") in _HEAD_CODES for region in _regions(header)):
        return Anatomy.HEAD
    for text in (series_name(header), header.text("ProtocolName"), header.text("StudyDescription")):
        if (named := _named_in(text)) is not Anatomy.UNNAMED:
            return named
    return Anatomy.UNNAMED


def _named_in(text: str) -> Anatomy:
    """The other part wins: `femoral head` is no head, and `brain and spine` may not be."""
    if mentions(text, _OTHER):
        return Anatomy.OTHER
    return Anatomy.HEAD if mentions(text, _HEAD) else Anatomy.UNNAMED


def _regions(header: Header) -> list[Header]:
    return [header.overlaid(item) for item in header.items("AnatomicRegionSequence")[:1]]
