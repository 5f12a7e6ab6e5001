"""The two DIMSE commands that the listener serves (PS3.7 9.3.1 and 9.3.5).

pynetdicom builds three pydicom data sets for each exchange, which takes longer than storing the
image durably. A command set is a few elements in Implicit VR Little Endian.
"""

import struct
from dataclasses import dataclass
from io import BytesIO

from pydicom.filereader import data_element_generator

C_STORE_RQ, C_ECHO_RQ, RESPONSE = 0x0001, 0x0030, 0x8000
NO_DATA_SET = 0x0101

GROUP_LENGTH, SOP_CLASS, COMMAND_FIELD, MESSAGE_ID, RESPONDS_TO = 0x0, 0x2, 0x100, 0x110, 0x120
DATA_SET_TYPE, STATUS, ERROR_COMMENT, SOP_INSTANCE = 0x800, 0x900, 0x902, 0x1000


@dataclass(frozen=True)
class Command:
    elements: dict[int, bytes]

    @classmethod
    def decode(cls, encoded: bytes) -> "Command":
        raw = data_element_generator(BytesIO(encoded), is_implicit_VR=True, is_little_endian=True)
        return cls({int(element.tag): bytes(element.value or b"") for element in raw})

    @property
    def field(self) -> int:
        return self._number(COMMAND_FIELD)

    @property
    def has_data_set(self) -> bool:
        return self._number(DATA_SET_TYPE) != NO_DATA_SET

    @property
    def sop_class_uid(self) -> str:
        return self.elements.get(SOP_CLASS, b"").decode("latin-1").strip("\0 ")

    def response(self, status: int, comment: str | None) -> bytes:
        elements = {
            SOP_CLASS: self.elements.get(SOP_CLASS),
            COMMAND_FIELD: struct.pack("<H", self.field | RESPONSE),
            RESPONDS_TO: self.elements.get(MESSAGE_ID),
            DATA_SET_TYPE: struct.pack("<H", NO_DATA_SET),
            STATUS: struct.pack("<H", status),
            ERROR_COMMENT: comment.encode("ascii", "replace")[:64].ljust(64) if comment else None,
            SOP_INSTANCE: self.elements.get(SOP_INSTANCE),
        }
        body = b"".join(_encode(tag, value) for tag, value in elements.items() if value)
        return _encode(GROUP_LENGTH, struct.pack("<L", len(body))) + body

    def _number(self, tag: int) -> int:
        return int.from_bytes(self.elements.get(tag, b""), "little")


def _encode(tag: int, value: bytes) -> bytes:
    value += b"\0" * (len(value) % 2)
    return struct.pack("<HHL", 0, tag, len(value)) + value
