"""A sender written from PS3.8, for what no toolkit will send: bad bytes and half an object."""

import socket
import struct

from pydicom.dataset import Dataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage
from pynetdicom.dsutils import encode

PIECE = 1 << 16


def _item(kind, value):
    value = value.encode() if isinstance(value, str) else value
    return struct.pack(">BxH", kind, len(value)) + value


class Wire:
    def __init__(self, port, transfer_syntax=ExplicitVRLittleEndian, sop_class=MRImageStorage):
        self._sop_class = sop_class
        self._mid_object = False
        self._socket = socket.create_connection(("127.0.0.1", port), 120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")
        self._send(
            1,
            struct.pack(">H2x16s16s32x", 1, b"MRIQC".ljust(16), b"WIRE".ljust(16))
            + _item(0x10, "1.2.840.10008.3.1.1.1")
            + _item(0x20, b"\1\0\0\0" + _item(0x30, sop_class) + _item(0x40, transfer_syntax))
            + _item(0x50, _item(0x51, struct.pack(">L", PIECE)) + _item(0x52, "1.2.3")),
        )
        if self._receive()[0] != 2:
            raise ConnectionRefusedError

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        with self._socket, self._reader:
            if not (error or self._mid_object):
                self._send(5, bytes(4))
                self._receive()

    @staticmethod
    def encode(instance):
        return encode(instance, False, True)

    def begin_store(self, data):
        command = Dataset()
        command.AffectedSOPClassUID = self._sop_class
        command.CommandField = command.MessageID = command.CommandDataSetType = 1
        command.Priority = 0
        command.AffectedSOPInstanceUID = "1.2.3"
        self._fragment(3, encode(command, True, True))
        for start in range(0, len(data), PIECE):
            self._fragment(0, data[start : start + PIECE])
        self._mid_object = True

    def finish_store(self):
        """Returns the status."""
        self._fragment(2, b"")
        self._mid_object = False
        kind, answer = self._receive()
        if kind != 4:
            raise ConnectionAbortedError
        return struct.unpack_from("<H", answer, answer.index(b"\0\0\0\x09\2\0\0\0") + 8)[0]

    def store(self, data):
        self.begin_store(data)
        return self.finish_store()

    def _fragment(self, control, data):
        self._send(4, struct.pack(">LBB", len(data) + 2, 1, control) + data)

    def _send(self, kind, body):
        self._socket.sendall(struct.pack(">BxL", kind, len(body)) + body)

    def _receive(self):
        if len(header := self._reader.read(6)) < 6:
            raise ConnectionResetError
        kind, length = struct.unpack(">BxL", header)
        return kind, self._reader.read(length)
