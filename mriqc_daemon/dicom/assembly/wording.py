"""The words in free-text attributes, which people join with anything and write in any case."""

import re

from mriqc_daemon.dicom.assembly.header import Header


def words(text: str) -> str:
    """Lower case, with single spaces for whatever parted the words."""
    return " ".join(re.findall(r"[^\W_]+|\+", text.lower()))


def mentions(text: str, pattern: str) -> bool:
    """Whether `pattern` matches whole words of `text`."""
    return re.search(rf"(?<!\S)(?:{pattern})(?!\S)", words(text)) is not None


def series_name(header: Header) -> str:
    """GE's Protocol Name is that of the whole exam, so it says nothing about one series."""
    names_exam = header.code("Manufacturer").upper().startswith("GE")
    return header.text("SeriesDescription") or ("" if names_exam else header.text("ProtocolName"))
