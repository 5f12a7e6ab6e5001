import pytest

from mriqc_daemon.store.files import write_unseen


def cut_off():
    yield b"half"
    raise OSError


def test_a_file_that_was_cut_off_is_replaced_by_the_next_copy(tmp_path):
    path = tmp_path / "series" / "image"
    with pytest.raises(OSError):
        write_unseen(path, cut_off())
    write_unseen(path, iter([b"who", b"le"]))
    assert path.read_bytes() == b"whole"


def test_a_copy_that_is_cut_off_leaves_the_older_one_whole(tmp_path):
    write_unseen(tmp_path / "image", [b"whole"])
    with pytest.raises(OSError):
        write_unseen(tmp_path / "image", cut_off())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"whole"]
