from contextlib import suppress

import pytest

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.records.errors import UserError
from tests.support.vendors import classic, compressed, saved


@pytest.mark.parametrize("codec", ["dcmcjpeg", "dcmcjpeg +ee", "dcmcjpls"])
def test_no_corrupt_marker_takes_the_process_down(tmp_path, codec):
    path = compressed(*saved(classic(1), tmp_path), codec)
    content = path.read_bytes()
    start = content.index(b"\xff\xd8\xff")
    for at in range(start, start + 70):
        for value in (b"\0", b"\x11", b"\xff"):
            path.write_bytes(content[:at] + value + content[at + 1 :])
            with suppress(UserError):
                assert read_series([path]).volumes[0].load().voxels.shape == (1, 32, 40)


def test_a_frame_larger_than_its_header_says_never_reaches_the_decoder(tmp_path, monkeypatch):
    path = compressed(*saved(classic(1), tmp_path), "dcmcjpeg")
    path.write_bytes(path.read_bytes().replace(b"\x10\0\x20\0\x28\x01", b"\x10\xff\0\xff\0\x01"))
    monkeypatch.delattr("mriqc_daemon.dicom.assembly.pixels.get_decoder")
    with pytest.raises(UserError, match="could not be decoded"):
        read_series([path]).volumes[0].load()
