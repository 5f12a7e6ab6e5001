"""What one sender can make the node hold. Each limit lies well above real MR."""

import zlib
from collections.abc import Iterator
from typing import IO

from mriqc_daemon.records.errors import UserError

MIB = 1 << 20

MAX_PDU_BYTES = MIB
MAX_OBJECT_BYTES = 2048 * MIB
"""One object as sent, and again once inflated."""
MAX_HEADER_BYTES = 16 * MIB
"""What may stand before an object's Series Number."""
MAX_DECODED_VOLUME_BYTES = 2048 * MIB
"""One volume as 32-bit floats."""
MAX_FRAMES_PER_OBJECT = 50_000
MAX_INSTANCES_PER_SERIES = 100_000
MAX_FRAMES_PER_SERIES = 250_000


def inflate(deflated: IO[bytes]) -> Iterator[bytes]:
    """The rest of a deflated stream (PS3.5 A.5), a piece at a time, up to the object limit."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    total = 0
    try:
        while not inflater.eof and (
            piece := inflater.decompress(inflater.unconsumed_tail or deflated.read(MIB), MIB)
        ):
            total += len(piece)
            if total > MAX_OBJECT_BYTES:
                raise UserError(f"An object inflates to more than {MAX_OBJECT_BYTES // MIB} MiB.")
            yield piece
    except zlib.error as error:
        raise UserError("An object's deflated data is corrupt.") from error
