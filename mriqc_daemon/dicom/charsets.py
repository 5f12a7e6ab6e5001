"""Specific Character Set as senders write it, put in the standard's terms (PS3.3 C.12.1.1.2)."""

import re

from pydicom.charset import python_encoding

_UNICODE, _LATIN_1 = "ISO_IR 192", "ISO_IR 100"
_NOT_IN_THE_STANDARD = {"", "ISO_IR 6", "ISO 2022 58", "ISO 2022 GBK"}
_STAND_ALONE = {_UNICODE, "GB18030", "GBK"}
_MULTI_BYTE = {f"ISO 2022 IR {number}" for number in (58, 87, 149, 159)}
_ESCAPES = {
    b"\x1b$B": "ISO 2022 IR 87",
    b"\x1b$)C": "ISO 2022 IR 149",
    b"\x1b$)A": "ISO 2022 IR 58",
}


def _letters_and_digits(term: str) -> str:
    return re.sub("[^A-Z0-9]", "", term.upper())


_TERMS = {
    _letters_and_digits(term): term for term in python_encoding if term not in _NOT_IN_THE_STANDARD
} | {"UTF8": _UNICODE}


def character_set(declared: bytes, text: bytes) -> tuple[str, ...]:
    """The defined terms under which the bytes of `text` can be carried unchanged.

    A misspelt term is corrected. Where none is declared the text decides.
    """
    spelt = (_letters_and_digits(term) for term in declared[:256].decode("latin-1").split("\\"))
    terms = [_TERMS[term] for term in spelt if term in _TERMS]
    terms = terms or [term for escape, term in _ESCAPES.items() if escape in text]
    terms = terms or [_LATIN_1 if text.isascii() else _UNICODE]
    if terms[0] == _UNICODE and text.decode(errors="ignore").encode() != text:
        return (_LATIN_1,)
    if terms[0] in _MULTI_BYTE:
        terms.insert(0, "")
    if terms[0] in _STAND_ALONE or len(terms) == 1:
        return (terms[0],)
    extensible = (term.replace("ISO_IR", "ISO 2022 IR") for term in terms)
    return tuple(dict.fromkeys(t for t in extensible if t in python_encoding))


def python_encodings(terms: tuple[str, ...]) -> list[str]:
    return [python_encoding[term] for term in terms]
