"""What vendors say only in private attributes."""

import re
import struct
from dataclasses import replace

from mriqc_daemon.dicom.assembly.header import Attribute, Header, Private

GE_COMPLEX_COMPONENT = Private(0x0043, b"GEMS_PARM_01", 0x2F, "SS")
GE_DURATION_US = Private(0x0019, b"GEMS_ACQU_01", 0x5A, "FL")
SIEMENS_COIL = Private(0x0051, b"SIEMENS MR HEADER", 0x0F, "LO")
SIEMENS_MOSAIC_TILES = Private(0x0019, b"SIEMENS MR HEADER", 0x0A, "US")
SIEMENS_XA_IMAGE_TYPE = Private(0x0021, b"SIEMENS MR SDI 02", 0x75, "CS")
SEQUENCE_NAMES: tuple[Attribute, ...] = (
    "SequenceName",
    "PulseSequenceName",
    Private(0x0019, b"GEMS_ACQU_01", 0x9C, "LO"),
    Private(0x0019, b"GEMS_ACQU_01", 0x9E, "LO"),
    Private(0x2001, b"Philips Imaging DD 001", 0x20, "LO"),
)

_GE_LOCATIONS = Private(0x0021, b"GEMS_RELA_01", 0x4F, "SS")
_PHILIPS_SLICES = Private(0x2001, b"Philips Imaging DD 001", 0x18, "SL")
_SIEMENS_CSA_IMAGE = Private(0x0029, b"SIEMENS CSA HEADER", 0x10, "OB")
_SIEMENS_CSA_SERIES = Private(0x0029, b"SIEMENS CSA HEADER", 0x20, "OB")
_SIEMENS_XA_PROTOCOL = Private(0x0021, b"SIEMENS MR SDS 01", 0x19, "OB")

_CSA_ENTRY_BYTES, _CSA_ITEM_BYTES = 84, 16


def csa_numbers(header: Header, name: bytes, count: int) -> tuple[float, ...]:
    """One entry of the Siemens CSA image header, or nothing if it is absent or scrubbed.

    Found by name, since parsing all hundred entries costs more than the rest of the file.
    """
    csa = header.raw(_SIEMENS_CSA_IMAGE)
    if (at := csa.find(name + b"\0")) < 0:
        return ()
    at += _CSA_ENTRY_BYTES
    numbers = []
    try:
        for _ in range(count):
            (length,) = struct.unpack_from("<L", csa, at + 4)
            at += _CSA_ITEM_BYTES
            numbers.append(float(csa[at : at + length].partition(b"\0")[0]))
            at += length + -length % 4
    except (ValueError, struct.error):
        return ()
    return tuple(numbers) if all(abs(number) < 1e9 for number in numbers) else ()


def siemens_setting(header: Header, name: bytes) -> int | None:
    """A whole number from the protocol that Siemens embeds as text."""
    protocol = header.raw(_SIEMENS_CSA_SERIES) or header.raw(_SIEMENS_XA_PROTOCOL)
    found = re.search(b"\n" + re.escape(name) + rb"[ \t]*=[ \t]*(?:0x)?(\d{1,9})\b", protocol)
    return int(found[1]) if found else None


def with_siemens_creators(header: Header) -> Header:
    """Some anonymisers keep private attributes but drop the creators that name them."""
    usual = (SIEMENS_MOSAIC_TILES, _SIEMENS_CSA_IMAGE)
    creators = {attribute.group << 16 | 0x10: attribute.creator for attribute in usual}
    return replace(header, values=creators | header.values)


def siemens_slices(header: Header) -> int | None:
    """How many slices the embedded protocol has, unless it has several slabs."""
    count = siemens_setting(header, b"sSliceArray.lSize")
    if header.code("MRAcquisitionType") == "3D":
        return siemens_setting(header, b"sKSpace.lImagesPerSlab") if count == 1 else None
    return count


def planned_slices(header: Header, found: int) -> int | None:
    """How many slice positions the series was planned with, where the header is sure of it."""
    if header.codes("ImageType")[:1] != ("ORIGINAL",):
        return None  # a reformat inherits the counts of its source
    if locations := header.integer(_GE_LOCATIONS):
        # Either can be too large: one counts a slab's discarded ends, the other every volume.
        images = header.integer("ImagesInAcquisition") or locations
        is_slab = header.code("MRAcquisitionType") == "3D" and images != locations
        return None if is_slab and images % found == 0 else min(locations, images)
    if siemens_setting(header, b"sGroupArray.lSize") == 1:  # several groups may be several series
        return siemens_slices(header)
    return header.integer(_PHILIPS_SLICES)
