"""Where an instance's pixels are, and how to decode only the frames that are wanted."""

import struct
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels.decoders.base import get_decoder

from mriqc_daemon.dicom.assembly.codestream import END_OF_IMAGE, vetted
from mriqc_daemon.dicom.assembly.header import Header
from mriqc_daemon.dicom.elements import UNDEFINED_LENGTH, Content, Skim, read_content
from mriqc_daemon.dicom.limits import MAX_DECODED_VOLUME_BYTES, MAX_FRAMES_PER_OBJECT, MIB
from mriqc_daemon.records.errors import UserError

Stored = NDArray[np.integer[Any]]

# GDCM takes corrupt data worst, so it gets only what nothing else decodes.
_PLUGINS = {
    uid.RLELossless: "pydicom",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.JPEG2000Lossless: "pillow",
    uid.JPEG2000: "pillow",
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGLossless: "gdcm",
    uid.JPEGLosslessSV1: "gdcm",
}
# Pillow and GDCM decode these too, but pydicom hands them over only under a kindred syntax.
_VARIANTS = {
    uid.HTJ2KLossless: uid.JPEG2000,
    uid.HTJ2KLosslessRPCL: uid.JPEG2000,
    uid.HTJ2K: uid.JPEG2000,
    uid.JPEGExtended12Bit: uid.JPEGLossless,
}
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"


@dataclass(frozen=True, slots=True, eq=False)
class PixelData:
    path: Path
    offset: int
    codec: uid.UID | None
    """The transfer syntax to decode it as, if it is compressed."""
    rows: int
    cols: int
    frames: int
    intact_frames: int
    """How many frames, from the first, are all there."""
    dtype: np.dtype[np.integer[Any]]
    bits_stored: int
    colour: bool
    inverted: bool
    """The lowest value is the brightest."""

    def decode(self, wanted: Collection[int]) -> Iterator[tuple[int, Stored]]:
        """The stored values of each wanted frame (from 0), leaving out those that are corrupt."""
        try:
            content = read_content(self.path)
        except UserError:
            return
        if self.codec is None:
            for index in wanted:
                with suppress(ValueError):  # the file has changed since it was skimmed
                    yield index, self._native(content, index)
            return
        encoded = islice(_encoded_frames(content, self.offset, self.frames), max(wanted) + 1)
        for index, frame in enumerate(encoded):
            if index in wanted:
                with suppress(RuntimeError, ValueError, struct.error):
                    yield index, self._decompressed(frame, self.codec)

    def _native(self, content: Content, index: int) -> Stored:
        size = self.rows * self.cols * self.dtype.itemsize
        start = self.offset + index * size
        stored = np.frombuffer(content[start : start + size], self.dtype)
        if unused := 8 * self.dtype.itemsize - self.bits_stored:  # may hold an overlay
            stored = stored << unused >> unused
        return stored.reshape(self.rows, self.cols)

    def _decompressed(self, frame: bytes, codec: uid.UID) -> Stored:
        bits = 8 * self.dtype.itemsize
        if codec != uid.RLELossless:
            frame = vetted(frame, self.rows, self.cols, bits)
        layout: dict[str, Any] = {
            "rows": self.rows,
            "columns": self.cols,
            "number_of_frames": 1,
            "samples_per_pixel": 1,
            "photometric_interpretation": "MONOCHROME2",
            "bits_allocated": bits,
            "bits_stored": self.bits_stored,
            "pixel_representation": int(self.dtype.kind == "i"),
        }
        with warnings.catch_warnings(action="ignore"):
            stored, _ = get_decoder(codec).as_array(
                encapsulate([frame]), decoding_plugin=_PLUGINS[codec], **layout
            )
        return stored


def locate_pixels(path: Path, skimmed: Skim, header: Header) -> PixelData:
    """Checks the limits and finds what is cut short, without decoding anything."""
    rows, cols, bits = (header.integer(name) for name in ("Rows", "Columns", "BitsAllocated"))
    if not (rows and cols and bits in (8, 16, 32) and skimmed.pixel_length):
        raise UserError("An image has no pixel data, or does not describe it.")
    frames = max(header.integer("NumberOfFrames") or 1, 1)
    if frames > MAX_FRAMES_PER_OBJECT:
        raise UserError(f"An image has more than {MAX_FRAMES_PER_OBJECT:,} frames.")
    check_decoded_size(rows * cols)
    samples = header.integer("SamplesPerPixel") or 1
    photometric = header.code("PhotometricInterpretation")
    colour = samples > 1 or photometric == "PALETTE COLOR"
    syntax = skimmed.transfer_syntax
    codec = _VARIANTS.get(syntax, syntax) if skimmed.pixel_length == UNDEFINED_LENGTH else None
    if colour:
        intact = frames  # never decoded
    elif codec is None:
        intact = _intact_native(skimmed, rows * cols * bits // 8, frames)
    elif codec in _PLUGINS:
        intact = _intact_encoded(skimmed, frames)
    else:
        raise UserError("An image is compressed in a transfer syntax that cannot be decoded.")
    if not intact:
        raise UserError("An image's pixel data is cut short or corrupt.")
    kind = "i" if header.integer("PixelRepresentation") else "u"
    return PixelData(
        path=path,
        offset=skimmed.pixel_offset,
        codec=codec,
        rows=rows,
        cols=cols,
        frames=frames,
        intact_frames=intact,
        dtype=np.dtype(f"{header.byte_order}{kind}{bits // 8}"),
        bits_stored=min(header.integer("BitsStored") or bits, bits),
        colour=colour,
        inverted=photometric == "MONOCHROME1",
    )


def check_decoded_size(voxels: int) -> None:
    if 4 * voxels > MAX_DECODED_VOLUME_BYTES:
        raise UserError(
            f"A volume would decode to more than {MAX_DECODED_VOLUME_BYTES // MIB} MiB."
        )


def _intact_native(skimmed: Skim, frame_bytes: int, frames: int) -> int:
    if frames == 1 and skimmed.pixel_length > 1.25 * frame_bytes + 1:
        return 0  # too much for padding: the stated size is wrong
    present = min(skimmed.pixel_length, len(skimmed.content) - skimmed.pixel_offset)
    return min(frames, present // frame_bytes)


def _intact_encoded(skimmed: Skim, frames: int) -> int:
    count, last = 0, b""
    for frame in islice(_encoded_frames(skimmed.content, skimmed.pixel_offset, frames), frames):
        count, last = count + 1, frame
    closed = skimmed.content.rfind(_END_OF_FRAGMENTS, skimmed.pixel_offset) >= 0
    return count if closed or END_OF_IMAGE in last[-3:] else max(count - 1, 0)


def _encoded_frames(content: Content, offset: int, frames: int) -> Iterator[bytes]:
    """As many as can be found."""
    content.seek(offset)
    stream = cast(BinaryIO, content)
    with suppress(ValueError, struct.error):
        yield from generate_frames(stream, number_of_frames=frames)
