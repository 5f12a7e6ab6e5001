"""Forgiving access to the attributes of one frame: what is malformed reads as absent."""

import math
import struct
from dataclasses import dataclass
from functools import cache, lru_cache

from pydicom.charset import decode_bytes
from pydicom.datadict import dictionary_VR
from pydicom.tag import Tag
from pydicom.uid import ExplicitVRBigEndian
from pydicom.valuerep import TEXT_VR_DELIMS

from mriqc_daemon.dicom.charsets import character_set, python_encodings
from mriqc_daemon.dicom.elements import Item, Skim

_BINARY_FORMATS = {"US": "H", "SS": "h", "UL": "L", "SL": "l", "FL": "f", "FD": "d"}
_MAX_NUMBERS_BYTES = 256
_MAX_TEXT_BYTES = 1024
_LARGEST_NUMBER = 1e15
_PRIVATE_BLOCKS = range(0x10, 0x18)


@dataclass(frozen=True)
class Private:
    """A vendor's attribute, found through its creator in whichever block that has."""

    group: int
    creator: bytes
    element: int
    vr: str


Attribute = str | Private


@dataclass(frozen=True, slots=True)
class Header:
    values: dict[int, bytes]
    sequences: dict[int, list[Item]]
    byte_order: str

    @classmethod
    def of(cls, skimmed: Skim) -> "Header":
        """The top level, overlaid with the shared functional groups."""
        order = ">" if skimmed.transfer_syntax == ExplicitVRBigEndian else "<"
        top = cls(skimmed.root.values, skimmed.root.sequences, order)
        shared = top.items("SharedFunctionalGroupsSequence")
        return top.overlaid(shared[0]) if shared else top

    def overlaid(self, item: Item) -> "Header":
        return Header(self.values | item.values, self.sequences | item.sequences, self.byte_order)

    def items(self, keyword: str) -> list[Item]:
        return self.sequences.get(_lookup(keyword)[0], [])

    def raw(self, attribute: Attribute) -> bytes:
        if isinstance(attribute, str):
            return self.values.get(_lookup(attribute)[0], b"")
        group = attribute.group << 16
        for block in _PRIVATE_BLOCKS:
            creator = self.values.get(group | block)
            if creator and creator.rstrip(b"\0 ") == attribute.creator:
                return self.values.get(group | block << 8 | attribute.element, b"")
        return b""

    def numbers(self, attribute: Attribute) -> tuple[float, ...]:
        raw = self.raw(attribute)
        if not raw or len(raw) > _MAX_NUMBERS_BYTES:
            return ()
        vr = _lookup(attribute)[1] if isinstance(attribute, str) else attribute.vr
        return _numbers(raw, vr, self.byte_order)

    def number(self, *attributes: Attribute) -> float | None:
        """The first value of the first attribute that has one."""
        for attribute in attributes:
            if numbers := self.numbers(attribute):
                return numbers[0]
        return None

    def integer(self, *attributes: Attribute) -> int | None:
        number = self.number(*attributes)
        return None if number is None else int(number)

    def code(self, attribute: Attribute) -> str:
        """A value in the default repertoire, such as a code, a date or a UID."""
        return self.raw(attribute)[:_MAX_TEXT_BYTES].strip(b"\0 ").decode("latin-1")

    def codes(self, attribute: Attribute) -> tuple[str, ...]:
        return _codes(self.raw(attribute)[:_MAX_TEXT_BYTES])

    def text(self, attribute: Attribute) -> str:
        raw = self.raw(attribute)[:_MAX_TEXT_BYTES].strip(b"\0 ")
        terms = character_set(self.raw("SpecificCharacterSet"), raw)
        decoded = decode_bytes(raw, python_encodings(terms), TEXT_VR_DELIMS)
        return "".join(filter(str.isprintable, decoded))


@cache
def _lookup(keyword: str) -> tuple[int, str]:
    return int(Tag(keyword)), dictionary_VR(keyword)


@lru_cache(maxsize=1024)
def _numbers(raw: bytes, vr: str, byte_order: str) -> tuple[float, ...]:
    try:
        if code := _BINARY_FORMATS.get(vr):
            numbers = tuple(number for (number,) in struct.iter_unpack(byte_order + code, raw))
        else:
            numbers = tuple(map(float, raw.rstrip(b"\0 \\").replace(b",", b".").split(b"\\")))
    except (ValueError, struct.error):
        return ()
    return numbers if math.hypot(*numbers) < _LARGEST_NUMBER else ()


@lru_cache(maxsize=256)
def _codes(raw: bytes) -> tuple[str, ...]:
    text = raw.decode("latin-1").upper()
    return tuple(value.strip("\0 ") for value in text.split("\\")) if raw.strip(b"\0 ") else ()
