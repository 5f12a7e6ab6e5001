"""Skims a DICOM file for its undecoded values and the place of its pixels (PS3.5 section 7).

pydicom builds a data set for every item of every functional group, about a millisecond a frame,
and a diffusion series has tens of thousands of frames. This builds none, decodes no value, and
so can put nothing about a patient into a warning.
"""

import mmap
import struct
from dataclasses import dataclass, field
from pathlib import Path

from pydicom.tag import Tag
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian
from pydicom.valuerep import EXPLICIT_VR_LENGTH_16, EXPLICIT_VR_LENGTH_32

from mriqc_daemon.dicom.limits import MAX_FRAMES_PER_OBJECT, MAX_OBJECT_BYTES, MIB, inflate
from mriqc_daemon.records.errors import UserError

UNDEFINED_LENGTH = 0xFFFFFFFF
UIH_TILE_SEQUENCE = 0x00651051

_MAX_ELEMENTS_PER_ITEM = 10_000
_MAX_KEPT_VALUE_BYTES = MIB
_TRANSFER_SYNTAX, _POSITION, _PIXEL_DATA = 0x00020010, 0x00200032, 0x7FE00010
_PHILIPS_FRAME = 0x2005140F
"""Its position is taken where there is no other. The rest would contradict the standard values."""
_ITEM, _ITEM_END = 0xFFFEE000, 0xFFFEE00D
_SHORT_VRS = frozenset(vr.encode() for vr in EXPLICIT_VR_LENGTH_16)
_LONG_VRS = frozenset(vr.encode() for vr in EXPLICIT_VR_LENGTH_32)
_VRS = _SHORT_VRS | _LONG_VRS
_CUT_SHORT = "An image's header is cut short or corrupt."


def _tags(*names: str | int) -> frozenset[int]:
    return frozenset(int(Tag(name)) for name in names)


_LISTED = _tags(
    "SharedFunctionalGroupsSequence",
    "PerFrameFunctionalGroupsSequence",
    "AnatomicRegionSequence",
    "ContrastBolusAgentSequence",
    UIH_TILE_SEQUENCE,
)
_MERGED = _tags(
    "ContrastBolusUsageSequence",
    "FrameAnatomySequence",
    "FrameContentSequence",
    "MRArterialSpinLabelingSequence",
    "MRAveragesSequence",
    "MRDiffusionSequence",
    "MREchoSequence",
    "MRFOVGeometrySequence",
    "MRImageFrameTypeSequence",
    "MRImagingModifierSequence",
    "MRModifierSequence",
    "MRReceiveCoilSequence",
    "MRTimingAndRelatedParametersSequence",
    "PixelMeasuresSequence",
    "PixelValueTransformationSequence",
    "PlaneOrientationSequence",
    "PlanePositionSequence",
    "UnassignedPerFrameConvertedAttributesSequence",
    "UnassignedSharedConvertedAttributesSequence",
    0x002110FE,  # Siemens XA keeps the protocol here,
    0x002111FE,  # and the full image type here
)
_ENTERED = _LISTED | _MERGED | {_PHILIPS_FRAME}

Content = mmap.mmap


@dataclass(slots=True)
class Item:
    """A data set, with the attributes of its functional groups merged into it."""

    values: dict[int, bytes] = field(default_factory=dict)
    sequences: dict[int, list["Item"]] = field(default_factory=dict)


@dataclass(frozen=True)
class Skim:
    root: Item
    transfer_syntax: UID
    content: Content
    pixel_offset: int
    """Where the value of Pixel Data starts in `content`, or its end if there is none."""
    pixel_length: int


def skim(path: Path, until: int = _PIXEL_DATA) -> Skim:
    """Everything before the tag `until`. The preamble and the file meta group are optional."""
    content, start, root, syntax = _open(path)
    return Skim(root, syntax, content, *_read_root(content, start, syntax, root, until))


def skim_start(encoded: bytes, transfer_syntax: str, until: int) -> Item:
    """The same for the first bytes of a data set that is in memory, and already inflated."""
    _read_root(encoded, 0, transfer_syntax, root := Item(), until)
    return root


def _read_root(
    content: Content | bytes, start: int, syntax: str, root: Item, until: int
) -> tuple[int, int]:
    """Returns the offset and the length of the pixels."""
    reader = _Reader(content, ">" if syntax == ExplicitVRBigEndian else "<")
    # Some writers declare one form of VR and use the other.
    explicit = content[start + 4 : start + 6] in _VRS
    try:
        end = reader.read_item(start, len(content), explicit, root, until)
    except (struct.error, RecursionError) as error:
        raise UserError(_CUT_SHORT) from error
    if end > len(content):  # half a UID would be another series'
        raise UserError(_CUT_SHORT)
    return reader.pixel_span


def read_content(path: Path) -> Content:
    """The bytes that a skim's offsets refer to."""
    return _open(path)[0]


def _open(path: Path) -> tuple[Content, int, Item, UID]:
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if len(content) > MAX_OBJECT_BYTES + MIB:
                raise UserError(f"An image is larger than {MAX_OBJECT_BYTES // MIB} MiB.")
            root = Item()
            start = _Reader(content, "<").read_file_meta(root)
            syntax = _transfer_syntax(root, content[start : start + 2])
            if syntax != DeflatedExplicitVRLittleEndian:
                return content, start, root, syntax
            # Measured first, so that a bomb is refused before it takes any memory.
            file.seek(start)
            inflated = mmap.mmap(-1, sum(map(len, inflate(file))))
            file.seek(start)
            for piece in inflate(file):
                inflated.write(piece)
            return inflated, 0, root, syntax
    except OSError as error:
        raise UserError(f"An image could not be read: {error.strerror}.") from error
    except (ValueError, struct.error) as error:
        raise UserError(_CUT_SHORT) from error


def _transfer_syntax(meta: Item, first_group: bytes) -> UID:
    declared = meta.values.get(_TRANSFER_SYNTAX, b"").rstrip(b"\0 ").decode("latin-1")
    if not declared and first_group == b"\0\x08":
        return ExplicitVRBigEndian
    return UID(declared, validation_mode=0)


class _Reader:
    def __init__(self, content: Content | bytes, byte_order: str) -> None:
        self._content = content
        self._explicit_head = struct.Struct(f"{byte_order}HH2sH").unpack_from
        self._implicit_head = struct.Struct(f"{byte_order}HHL").unpack_from
        self._long_length = struct.Struct(f"{byte_order}L").unpack_from
        self.pixel_span = (len(content), 0)

    def read_file_meta(self, into: Item) -> int:
        """Returns where the data set starts."""
        content = self._content
        at = 132 if content[128:132] == b"DICM" else 0
        while content[at : at + 2] == b"\2\0":
            _, element, vr, length = self._explicit_head(content, at)
            if vr not in _SHORT_VRS:
                at += 4 * (vr in _LONG_VRS)
                (length,) = self._long_length(content, at + 4)
            into.values[0x00020000 | element] = content[at + 8 : at + 8 + min(length, 128)]
            at += 8 + length
        return at

    def read_item(
        self, at: int, end: int, explicit: bool, into: Item, until: int = _ITEM_END
    ) -> int:
        """Returns where the item ends. This loop is where assembly spends its time."""
        content, values = self._content, into.values
        explicit_head, implicit_head = self._explicit_head, self._implicit_head
        vr = b""
        for _ in range(_MAX_ELEMENTS_PER_ITEM):
            if at >= end:
                return at
            if explicit:
                group, element, vr, length = explicit_head(content, at)
                if vr not in _SHORT_VRS:  # a long length, or a delimiter, which has no VR
                    at += 4 * (vr in _LONG_VRS)
                    (length,) = self._long_length(content, at + 4)
            else:
                group, element, length = implicit_head(content, at)
            tag = group << 16 | element
            at += 8
            if tag >= until:
                if tag == _PIXEL_DATA:
                    self.pixel_span = (at, length)
                return at
            if length == UNDEFINED_LENGTH or tag in _ENTERED:
                at = self._read_sequence(tag, at, length, explicit and vr != b"UN", into)
                continue
            if 0 < length <= _MAX_KEPT_VALUE_BYTES:
                values[tag] = content[at : at + length]
            at += length
        raise UserError(_CUT_SHORT)

    def _read_sequence(self, tag: int, at: int, length: int, explicit: bool, into: Item) -> int:
        end = at + length
        items: list[Item] = []
        if tag in _LISTED:
            into.sequences[tag] = items
        lends_position = tag == _PHILIPS_FRAME and _POSITION not in into.values
        is_wanted = lends_position or tag in _LISTED or tag in _MERGED
        for index in range(MAX_FRAMES_PER_OBJECT + 1):
            if at >= end:
                return end
            group, element, item_length = self._implicit_head(self._content, at)
            at += 8
            if group << 16 | element != _ITEM:
                return at if length == UNDEFINED_LENGTH else end
            if is_wanted or item_length == UNDEFINED_LENGTH:
                item = into if index == 0 and tag in _MERGED else Item()
                at = self.read_item(at, at + item_length, explicit, item)
                if tag in _LISTED:
                    items.append(item)
                elif lends_position and _POSITION in item.values:
                    into.values[_POSITION] = item.values[_POSITION]
            else:
                at += item_length
        raise UserError(f"An image has more than {MAX_FRAMES_PER_OBJECT:,} frames.")
