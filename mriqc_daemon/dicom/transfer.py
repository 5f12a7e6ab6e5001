"""One object on its way in."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile

from pynetdicom import PYNETDICOM_IMPLEMENTATION_UID

from mriqc_daemon.dicom import limits
from mriqc_daemon.dicom.envelope import read_envelope
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope

IN_MEMORY_BYTES = 4 * limits.MIB
START_BYTES = 1 << 16
"""Held apart, to tell whose an object is even if the disk cannot take it."""


class Transfer:
    """A large object waits in a file with no name, so an abort leaves nothing behind."""

    def __init__(self, spool_folder: Path, sop_class_uid: str = "", transfer_syntax: str = ""):
        self._spool = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(spool_folder))  # noqa: SIM115
        self._start = bytearray()
        self._failure: OSError | None = None
        self.size = 0
        self.sop_class_uid = sop_class_uid
        self.transfer_syntax = transfer_syntax

    def write(self, data: bytes) -> None:
        """A full disk is kept for later, since the sender can only be told at the end."""
        if self.size < START_BYTES:
            self._start += data[:START_BYTES]
        self.size += len(data)
        if self.size > limits.MAX_OBJECT_BYTES:
            raise UserError(f"an object is over {limits.MAX_OBJECT_BYTES // limits.MIB} MiB")
        if self._failure is None:
            try:
                self._spool.write(data)
            except OSError as error:
                self._failure = error
                self.close()

    def envelope(self) -> Envelope:
        if self._failure:
            with suppress(UserError):
                return read_envelope(BytesIO(self._start), self.transfer_syntax)
            raise self._failure
        self._spool.seek(0)
        return read_envelope(self._spool, self.transfer_syntax)

    def as_file(self, envelope: Envelope) -> Iterator[bytes]:
        """The bytes as they came, behind file meta information (PS3.10 7.1)."""
        if self._failure:
            raise self._failure
        uids = {
            0x02: envelope.sop_class_uid,
            0x03: envelope.sop_instance_uid,
            0x10: self.transfer_syntax,
            0x12: PYNETDICOM_IMPLEMENTATION_UID,
        }
        # Packed here because pydicom takes longer over these six elements than the disk's sync.
        meta = struct.pack("<HH2s2xL2s", 2, 1, b"OB", 2, b"\0\1")
        for element, uid in uids.items():
            value = uid.encode("ascii", "replace") + b"\0" * (len(uid) % 2)
            meta += struct.pack("<HH2sH", 2, element, b"UI", len(value)) + value
        yield bytes(128) + b"DICM" + struct.pack("<HH2sHL", 2, 0, b"UL", 4, len(meta)) + meta
        self._spool.seek(0)
        while piece := self._spool.read(IN_MEMORY_BYTES):
            yield piece

    def close(self) -> None:
        with suppress(OSError):  # closing flushes, which a full disk fails
            self._spool.close()
