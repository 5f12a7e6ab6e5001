"""Whose series it is and which scanner made it. Text is empty where the header is silent."""

import re
from dataclasses import dataclass

# What people and anonymisers type when they have no ID; also one character over and over.
PLACEHOLDER_ID = re.compile(
    r"(.)\1*|(?:anon|unknown|unbekannt|emergency|trauma|test|temp|dummy|default|phantom|removed"
    r"|deidentified|none|null|na|noid|tbd|pid|id|patient)(?:ymous|ymi[sz]ed)?(?:patient)?(?:id)?"
    r"|0?123(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?|"
)


@dataclass(frozen=True)
class Patient:
    name: str = ""
    id: str = ""
    issuer: str = ""
    birth_date: str = ""

    @property
    def is_identified(self) -> bool:
        """Whether the ID can stand for one person."""
        return not PLACEHOLDER_ID.fullmatch(re.sub(r"[\W_]", "", self.id).casefold())


@dataclass(frozen=True)
class Study:
    uid: str = ""
    accession_number: str = ""
    description: str = ""
    date: str = ""
    """YYYYMMDD, as sent."""


@dataclass(frozen=True)
class Scanner:
    manufacturer: str = ""
    model: str = ""
    serial_number: str = ""
    station_name: str = ""


@dataclass(frozen=True)
class Envelope:
    """The little that must be read from an object to file it."""

    sop_class_uid: str
    sop_instance_uid: str
    series_instance_uid: str
    series_number: str
    series_description: str
    patient: Patient
    study: Study
    scanner: Scanner
