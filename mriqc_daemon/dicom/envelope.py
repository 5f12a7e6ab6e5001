"""Reads whose an object is from the start of its header, and touches nothing after that."""

from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO

from pydicom.charset import decode_bytes
from pydicom.tag import Tag
from pydicom.uid import DeflatedExplicitVRLittleEndian
from pydicom.valuerep import TEXT_VR_DELIMS

from mriqc_daemon.dicom.charsets import character_set, python_encodings
from mriqc_daemon.dicom.classes import MR_CLASSES
from mriqc_daemon.dicom.elements import skim, skim_start
from mriqc_daemon.dicom.limits import MAX_HEADER_BYTES, MIB, inflate
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope, Patient, Scanner, Study

MAX_VALUE_BYTES = 512

# In the order of the records' fields.
SERIES = ("SeriesInstanceUID", "SeriesNumber", "SeriesDescription")
PATIENT = ("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate")
STUDY = ("StudyInstanceUID", "AccessionNumber", "StudyDescription", "StudyDate")
SCANNER = ("Manufacturer", "ManufacturerModelName", "DeviceSerialNumber", "StationName")
SHARED = (*SERIES, *PATIENT, *STUDY, *SCANNER)
SHARED_TAGS = [int(Tag(keyword)) for keyword in SHARED]
UNTIL = max(SHARED_TAGS) + 1
FILE_CLASS, CHARACTER_SET, SOP_CLASS, SOP_INSTANCE = 0x00020002, 0x00080005, 0x00080016, 0x00080018


def read_envelope(encoded: IO[bytes], transfer_syntax: str) -> Envelope:
    """From a data set without file meta information, as C-STORE carries it."""
    if transfer_syntax == DeflatedExplicitVRLittleEndian:
        start = b"".join(islice(inflate(encoded), MAX_HEADER_BYTES // MIB))
    else:
        start = encoded.read(MAX_HEADER_BYTES)
    return _envelope(skim_start(start, transfer_syntax, UNTIL).values)


def read_file_envelope(path: Path) -> Envelope | None:
    """From a file, with or without a preamble. None for a stray, such as a DICOMDIR or a note.

    Raises UserError for a damaged file that may be part of an MR series.
    """
    with path.open("rb") as file:
        start = file.read(132)
    says_it_is_dicom = start.endswith(b"DICM")
    if not (says_it_is_dicom or start.startswith((b"\2\0", b"\x08\0", b"\0\x08"))):
        return None
    try:
        return _envelope(skim(path, UNTIL).root.values)
    except UserError:
        if says_it_is_dicom and _uid(skim(path, 0).root.values, FILE_CLASS) in ("", *MR_CLASSES):
            raise
        return None


def _envelope(values: dict[int, bytes]) -> Envelope:
    shared = tuple(values.get(tag, b"")[:MAX_VALUE_BYTES] for tag in SHARED_TAGS)
    text = _texts(values.get(CHARACTER_SET, b"")[:MAX_VALUE_BYTES], shared).__getitem__
    series_uid, number, description = map(text, SERIES)
    if not (series_uid and (sop_instance_uid := _uid(values, SOP_INSTANCE))):
        raise UserError("The object has no readable Series or SOP Instance UID.")
    return Envelope(
        _uid(values, SOP_CLASS) or _uid(values, FILE_CLASS),
        sop_instance_uid,
        series_uid,
        number,
        description,
        Patient(*map(text, PATIENT)),
        Study(*map(text, STUDY)),
        Scanner(*map(text, SCANNER)),
    )


def _uid(values: dict[int, bytes], tag: int) -> str:
    return values.get(tag, b"")[:MAX_VALUE_BYTES].decode("latin-1").strip("\0 ")


@lru_cache(64)
def _texts(declared: bytes, shared: tuple[bytes, ...]) -> dict[str, str]:
    """Unvalidated, so that a malformed value costs nothing. A series' images all have the same."""
    encodings = python_encodings(character_set(declared, b" ".join(shared)))
    texts = (decode_bytes(value, encodings, TEXT_VR_DELIMS).strip("\0 ") for value in shared)
    decoded = dict(zip(SHARED, texts, strict=True))
    # Archives add and drop a name's trailing delimiters, which mean nothing (PS3.5 6.2.1).
    return decoded | {"PatientName": decoded["PatientName"].rstrip("^= ")}
