import pytest

from mriqc_daemon.assessment.evaluation.index import Entry, read_index
from mriqc_daemon.records.errors import UserError


@pytest.mark.parametrize(
    "text",
    [
        "file,label,site\nx/a.nii,good,Zürich\nb.nii,bad,Zürich\n",
        "\ufeffFile;Label;Site\r\nx\\a.nii;Good;Zürich\r\n;;\r\nb.nii;BAD;ZÜRICH\r\n\r\n",
        "May, 1\n\nsite\tnote\t label \tfile\nZürich\ta, b\tpass\tx/a.nii\nZürich\t\tfail\tb.nii",
        'sep=,\r"file", "label", "site"\r"x/a.nii", "good ", "Zürich"\rb.nii, bad, Zürich,,\r',
    ],
)
def test_it_reads_what_spreadsheets_save(tmp_path, text):
    (tmp_path / "index.csv").write_bytes(text.encode())
    assert read_index(tmp_path / "index.csv") == [
        Entry("x/a.nii", tmp_path / "x/a.nii", False, "Zürich"),
        Entry("b.nii", tmp_path / "b.nii", True, "Zürich"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"path,label\na,good", "columns file and label"),
        (b"file,label,Label\na,good,bad", "two columns named label"),
        (b"file,label\n", "no scans"),
        (b"file,label\na,1", "line 2: the label is '1'"),
        (b"file,label\na", "line 2: the label is ''"),
        (b"file,label\n,good", "line 2: no file"),
        (b"file,label\na,good\n./a,bad", "line 3: ./a is listed twice"),
        ("file,label\na,good".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_it_cannot_read_is_named(tmp_path, content, cause):
    (tmp_path / "index.csv").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_index(tmp_path / "index.csv")
