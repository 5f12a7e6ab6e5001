"""Checks a compressed frame before a decoder sees it.

A decoder allocates what the code stream asks for, whatever the DICOM header said; makes up the
rest of a frame that is cut short; and, if it is GDCM, aborts the process on a stray marker.
"""

import struct

END_OF_IMAGE = b"\xff\xd9"

_START_OF_IMAGE, _START_OF_JPEG_2000 = b"\xff\xd8", b"\xff\x4f\xff\x51"
_START_OF_SCAN = 0xFFDA
_STARTS_OF_FRAME = {0xFFC0, 0xFFC1, 0xFFC3, 0xFFF7}  # baseline, extended, lossless, JPEG-LS
_TABLES = {0xFFC4, 0xFFDB, 0xFFDD, 0xFFF8}  # Huffman, quantisation, restarts, JPEG-LS presets
_REMARKS = {*range(0xFFE0, 0xFFF0), 0xFFFE}
_MAX_PADDING_BYTES = 16


def vetted(frame: bytes, rows: int, cols: int, bits: int) -> bytes:
    """A grey JPEG, JPEG-LS or JPEG 2000 frame of that size. Raises ValueError if it is not."""
    try:
        if frame.startswith(_START_OF_IMAGE):
            frame, (precision, *shape) = _essential_jpeg(frame)
        else:
            precision, *shape = _jpeg_2000_size(frame)
    except struct.error as error:
        raise ValueError("The code stream ends within its header.") from error
    if shape != [rows, cols, 1] or not 1 < precision <= bits:
        raise ValueError("The code stream is not of the declared size.")
    if END_OF_IMAGE not in frame[-_MAX_PADDING_BYTES:]:
        raise ValueError("The code stream is cut short.")
    return frame


def _essential_jpeg(frame: bytes) -> tuple[bytes, tuple[int, ...]]:
    """The frame less its remarks, and its precision, rows, columns and components (T.81 B.2)."""
    kept, at = [_START_OF_IMAGE], len(_START_OF_IMAGE)
    sizes: list[tuple[int, ...]] = []
    while True:
        marker, length = struct.unpack_from(">HH", frame, at)
        if marker == _START_OF_SCAN and len(sizes) == 1:
            return b"".join([*kept, frame[at:]]), sizes[0]
        if marker == 0xFFFF:  # a fill byte
            at += 1
            continue
        if marker in _STARTS_OF_FRAME:
            sizes.append(struct.unpack_from(">BHHB", frame, at + 4))
        if marker in _STARTS_OF_FRAME | _TABLES:
            kept.append(frame[at : at + 2 + length])
        elif marker not in _REMARKS:
            raise ValueError("The code stream has a stray marker.")
        at += 2 + length


def _jpeg_2000_size(frame: bytes) -> tuple[int, ...]:
    """Precision, rows, columns and components (T.800 A.5.1)."""
    at = frame.index(_START_OF_JPEG_2000) + 8
    right, bottom, left, top, components, depth = struct.unpack_from(">4L16xHB", frame, at)
    return (depth & 0x7F) + 1, bottom - top, right - left, components
