"""What a report needs of its source series, cleaned so that the report is valid regardless.

Text keeps its very bytes and its character set, because that is what a PACS matches on.
"""

import re
import uuid
from datetime import datetime
from io import BytesIO
from pathlib import Path

from pydicom.charset import convert_encodings, decode_bytes
from pydicom.config import IGNORE
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.dataset import Dataset
from pydicom.filereader import read_dataset
from pydicom.filewriter import dcmwrite
from pydicom.uid import RE_VALID_UID
from pydicom.valuerep import TEXT_VR_DELIMS, PersonName

from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.charsets import character_set, python_encodings
from mriqc_daemon.dicom.elements import skim

_AFTER_SERIES_NUMBER = 0x00200012
_MAX_TEXT_BYTES = 1024
_MAX_CHARACTERS = {"SH": 16, "LO": 64, "PN": 64}
_CONTROL_BYTES = re.compile(rb"[\x00-\x1a\x1c-\x1f\x7f]")

_IDENTITY = ("PatientName", "PatientID", "IssuerOfPatientID")
"""Carried even where too long: a shortened ID could be somebody else's."""
_STUDY = ("AccessionNumber", "StudyID", "ReferringPhysicianName", "StudyDescription")
"""Left empty where not valid."""
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription")


def report_header(path: Path) -> bytes:
    """The patient, the study and the series' UID and number, in a few hundred bytes.

    Any instance of the series will do, even one whose pixels are cut off.
    Raises UserError if its header is unreadable.
    """
    source = Header.of(skim(path, until=_AFTER_SERIES_NUMBER))
    cleaned = _texts(source)
    cleaned.PatientBirthDate = _date(source.code("PatientBirthDate"))
    cleaned.PatientSex = sex if (sex := source.code("PatientSex").upper()) in [*"MFO"] else ""
    cleaned.StudyDate = _date(source.code("StudyDate"))
    cleaned.StudyTime = _time(source.code("StudyTime"))
    cleaned.add(DataElement("StudyInstanceUID", "UI", _study_uid(source), validation_mode=IGNORE))
    if is_valid_uid(series_uid := source.code("SeriesInstanceUID")):
        cleaned.SeriesInstanceUID = series_uid
    if (number := source.integer("SeriesNumber")) is not None and abs(number) < 2**31:
        cleaned.SeriesNumber = number
    encoded = BytesIO()
    dcmwrite(encoded, cleaned, implicit_vr=False, little_endian=True)
    return encoded.getvalue()


def read_header(header: bytes) -> Dataset:
    """What `report_header` encoded, with text that will be written back byte for byte."""
    encoded = read_dataset(BytesIO(header), is_implicit_VR=False, is_little_endian=True)
    source = Dataset()
    source.SpecificCharacterSet = encoded.SpecificCharacterSet
    del encoded.SpecificCharacterSet
    encodings = convert_encodings(source.SpecificCharacterSet)
    for tag, raw in encoded.items():
        source.add(_element(tag, (raw.value or b"").rstrip(b"\0 "), encodings))
    return source


def pin_text(read: Dataset) -> None:
    """Make a file's patient and study text keep its bytes even if sent in another syntax."""
    encodings = convert_encodings(read.get("SpecificCharacterSet"))
    for keyword in (*_IDENTITY, *_STUDY):
        if isinstance(raw := read.get_item(keyword), RawDataElement):
            read.add(_element(keyword, (raw.value or b"").rstrip(b"\0 "), encodings))


def is_valid_uid(uid: str) -> bool:
    return len(uid) <= 64 and RE_VALID_UID.fullmatch(uid) is not None and uid[:2] in ("1.", "2.")


def derived_uid(*names: str) -> str:
    """The same names always give the same UID (PS3.5 B.2)."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, ' '.join(names)).int}"


def _texts(source: Header) -> Dataset:
    texts = {
        keyword: _CONTROL_BYTES.sub(b"", source.raw(keyword)[:_MAX_TEXT_BYTES]).rstrip(b" ")
        for keyword in (*_IDENTITY, *_STUDY)
    }
    declared = source.raw("SpecificCharacterSet")
    identity = b" ".join(texts[keyword] for keyword in _IDENTITY)
    terms = character_set(declared, b" ".join(texts.values()) if identity.isascii() else identity)
    encodings = python_encodings(terms)
    cleaned = Dataset()
    cleaned.SpecificCharacterSet = list(terms)
    for keyword, text in texts.items():
        if keyword in _STUDY and not _is_valid_text(text, dictionary_VR(keyword), encodings):
            text = b""
        if text or keyword not in _OPTIONAL:
            cleaned.add(_element(keyword, text, encodings))
    return cleaned


def _is_valid_text(raw: bytes, vr: str, encodings: list[str]) -> bool:
    text = decode_bytes(raw, encodings, TEXT_VR_DELIMS)
    fits = len(raw) <= _MAX_CHARACTERS[vr] and text.count("^") <= (4 if vr == "PN" else len(text))
    return fits and text.isprintable() and not {"\\", "\ufffd"}.intersection(text)


def _element(tag: int | str, raw: bytes, encodings: list[str]) -> DataElement:
    """Never validated, since pydicom's warnings would quote the value."""
    vr = dictionary_VR(tag)
    value: object = raw
    if vr == "PN":
        value = PersonName(raw, encodings, validation_mode=IGNORE)
    elif raw.isascii() and b"\x1b" not in raw:
        value = raw.decode()
    return DataElement(tag, vr, value, validation_mode=IGNORE, already_converted=True)


def _date(text: str) -> str:
    digits = re.sub(r"[.\-/]", "", text)
    try:
        datetime.strptime(digits, "%Y%m%d")
    except ValueError:
        return ""
    return digits if re.fullmatch(r"[12][0-9]{7}", digits) else ""


def _time(text: str) -> str:
    found = re.fullmatch(
        r"([01][0-9]|2[0-3])([0-5][0-9]([0-5][0-9](\.[0-9]{1,6})?)?)?", text.replace(":", "")
    )
    return found[0] if found else ""


def _study_uid(source: Header) -> str:
    """One whose only fault is a leading zero is kept: the PACS has filed the images under it."""
    uid = source.code("StudyInstanceUID")
    if len(uid) <= 64 and re.fullmatch(r"[0-9]+(\.[0-9]+)+", uid):
        return uid
    return derived_uid("study", uid or source.code("SeriesInstanceUID"))
