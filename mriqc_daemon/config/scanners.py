"""The names that a site gives its scanners."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from mriqc_daemon.config.fields import Section
from mriqc_daemon.records.identity import Scanner


class NamedScanner(Section):
    name: str = Field(min_length=1, description="What pages and metrics call it.")
    manufacturer: str = Field("", description="Manufacturer (0008,0070).")
    model: str = Field("", description="Manufacturer's Model Name (0008,1090).")
    serial_number: str = Field("", description="Device Serial Number (0018,1000).")
    station_name: str = Field("", description="Station Name (0008,1010).")

    @property
    def _criteria(self) -> dict[str, str]:
        return {key: value.casefold() for key, value in self if key != "name" and value}

    @model_validator(mode="after")
    def _check_criteria(self) -> Self:
        if not self._criteria:
            raise ValueError("give a serial_number, station_name, model or manufacturer")
        return self

    def matches(self, scanner: Scanner) -> bool:
        return all(getattr(scanner, key).casefold() == v for key, v in self._criteria.items())


def site_name(scanner: Scanner, named: Iterable[NamedScanner]) -> str | None:
    return next((entry.name for entry in named if entry.matches(scanner)), None)


def scanner_name(scanner: Scanner, named: Iterable[NamedScanner]) -> str:
    """The site's name for it, or else one made from its headers."""
    parts = (scanner.manufacturer, scanner.model, scanner.serial_number or scanner.station_name)
    return site_name(scanner, named) or " ".join(filter(None, parts)) or "unknown"
