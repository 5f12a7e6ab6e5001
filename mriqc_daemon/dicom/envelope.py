"""Reads whose an object is from the start of its header, and touches nothing after that."""

from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO

from pydicom import uid
from pydicom.charset import decode_bytes
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pydicom.filereader import read_dataset, read_preamble
from pydicom.tag import BaseTag, Tag
from pydicom.valuerep import TEXT_VR_DELIMS

from mriqc_daemon.dicom.charsets import character_set, python_encodings
from mriqc_daemon.dicom.limits import MAX_HEADER_BYTES, MIB, inflate
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope, Patient, Scanner, Study

MAX_VALUE_BYTES = 512

# In the order of the records' fields.
OBJECT = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "SeriesNumber", "SeriesDescription")
PATIENT = ("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate")
STUDY = ("StudyInstanceUID", "AccessionNumber", "StudyDescription", "StudyDate")
SCANNER = ("Manufacturer", "ManufacturerModelName", "DeviceSerialNumber", "StationName")
TAGS = {keyword: Tag(keyword) for keyword in (*OBJECT, *PATIENT, *STUDY, *SCANNER)}
# Plain integers, since pydicom's tags compare slowly and this runs for every element received.
WANTED = [int(tag) for tag in TAGS.values()]
LAST = max(WANTED)


def read_envelope(encoded: IO[bytes], transfer_syntax: str) -> Envelope:
    """From a data set without file meta information, as C-STORE carries it."""
    if transfer_syntax == uid.DeflatedExplicitVRLittleEndian:
        start = b"".join(islice(inflate(encoded), MAX_HEADER_BYTES // MIB))
    else:
        start = encoded.read(MAX_HEADER_BYTES)
    try:
        header = read_dataset(
            BytesIO(start),
            is_implicit_VR=transfer_syntax == uid.ImplicitVRLittleEndian,
            is_little_endian=transfer_syntax != uid.ExplicitVRBigEndian,
            stop_when=lambda tag, _vr, _length: int(tag) > LAST,
            specific_tags=WANTED,
        )
        texts = _texts(header)
    except Exception as error:  # pydicom raises whatever bad bytes lead it to
        raise UserError("The object's header is corrupt.") from error
    sop_class, sop_instance, series, number, description = map(texts.__getitem__, OBJECT)
    patient = Patient(*map(texts.__getitem__, PATIENT))
    study = Study(*map(texts.__getitem__, STUDY))
    scanner = Scanner(*map(texts.__getitem__, SCANNER))
    if not (series and sop_instance):
        raise UserError("The object has no readable Series Instance UID or SOP Instance UID.")
    return Envelope(sop_class, sop_instance, series, number, description, patient, study, scanner)


def read_file_envelope(path: Path) -> Envelope | None:
    """From a file, with or without a preamble. None if it is no DICOM file, or a DICOMDIR."""
    with path.open("rb") as file:
        if read_preamble(file, force=True) is None and file.peek(2)[:2] not in (b"\2\0", b"\b\0"):
            return None
        try:
            meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
            sop_class = meta.get("MediaStorageSOPClassUID")
            transfer_syntax = meta.get("TransferSyntaxUID", uid.ImplicitVRLittleEndian)
        except Exception as error:
            raise UserError("The file's meta information is corrupt.") from error
        if sop_class == uid.MediaStorageDirectoryStorage:
            return None
        return read_envelope(file, transfer_syntax)


def _texts(header: Dataset) -> dict[str, str]:
    """Values as text, unvalidated, so that a malformed one costs nothing."""
    values = {keyword: _bytes(header, tag) for keyword, tag in TAGS.items()}
    declared = header.get("SpecificCharacterSet") or ""
    declared = declared if isinstance(declared, str) else "\\".join(declared)
    encodings = python_encodings(character_set(declared.encode(), b" ".join(values.values())))
    return {
        keyword: decode_bytes(value, encodings, TEXT_VR_DELIMS).strip("\0 ")
        for keyword, value in values.items()
    }


def _bytes(header: Dataset, tag: BaseTag) -> bytes:
    """Empty for a value that is cut short: half a UID would be another series'."""
    raw = header.get_item(tag, keep_deferred=True)
    if isinstance(raw, RawDataElement) and raw.value and len(raw.value) == raw.length:
        return raw.value[:MAX_VALUE_BYTES]
    return b""
