"""The site's configuration: one TOML file."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from mriqc_daemon import DEFAULT_DATA_DIR
from mriqc_daemon.config.fields import LocalPath, Section, folder_of_file
from mriqc_daemon.config.learning import Learning
from mriqc_daemon.config.network import Destination, Dicom, Sender
from mriqc_daemon.config.scanners import NamedScanner
from mriqc_daemon.config.trends import Pacs, Phantoms, Tolerances
from mriqc_daemon.config.web import Http
from mriqc_daemon.config.worker import Worker
from mriqc_daemon.records.errors import UserError

_TOML_RULES = (
    "Comments start with #, no line ends in a semicolon, and text needs straight quotes, with each"
    " backslash doubled."
)


class Scoring(Section):
    false_alarm_rate: float = Field(
        0.02, gt=0, le=0.25, description="The nominal share of good series that are flagged."
    )


class Reports(Section):
    comprehensive: bool = Field(
        False, description="Write Comprehensive SR, for a PACS that refuses Enhanced SR."
    )


class Storage(Section):
    min_free_mb: int = Field(
        1024, ge=0, description="With less free disk than this, images are refused with A700."
    )


class Retention(Section):
    image_days: float = Field(3, ge=0, description="How long the node keeps its copy of images.")
    flagged_image_days: float = Field(30, ge=0, description="The same for flagged series.")
    report_days: float = Field(
        30, ge=0, description="How long it keeps the file of a report that is owed to nobody."
    )
    identifier_days: float = Field(
        730, ge=0, description="After this, a result loses its patient's name and IDs."
    )


class Logging(Section):
    format: Literal["text", "json"] = Field("text", description="Of the lines on standard error.")


class Config(Section):
    data_dir: LocalPath = Field(DEFAULT_DATA_DIR, description="Where all state is kept.")
    dicom: Dicom = Dicom()
    senders: tuple[Sender, ...] = ()
    destinations: tuple[Destination, ...] = ()
    scanners: tuple[NamedScanner, ...] = ()
    http: Http = Http()
    worker: Worker = Worker()
    scoring: Scoring = Scoring()
    learning: Learning = Learning()
    phantoms: Phantoms = Phantoms()
    tolerances: Tolerances = Tolerances()
    pacs: Pacs | None = None
    reports: Reports = Reports()
    storage: Storage = Storage()
    retention: Retention = Retention()
    logging: Logging = Logging()

    @model_validator(mode="after")
    def _check_peers(self) -> Self:
        if not self.dicom.host.is_loopback and not self.senders:
            raise ValueError(
                f"dicom.host {self.dicom.host} is not loopback, so [[senders]] must list who"
                " may connect"
            )
        for name, count in Counter(peer.label for peer in self.destinations).items():
            if count > 1:
                raise ValueError(f"{count} destinations are called {name}: give each a `name`")
        return self


def load_config(path: Path | None, overrides: dict[str, Any] | None = None) -> Config:
    """Read `path`, if given, under `overrides` by dotted key. A None there overrides nothing."""
    where = f"{path}: " if path else ""
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        for dotted, value in (overrides or {}).items():
            section, _, key = dotted.rpartition(".")
            table = values.setdefault(section, {}) if section else values
            if value is not None and isinstance(table, dict):
                table[key] = value
        with folder_of_file(path):
            return Config.model_validate(values)
    except OSError as error:
        raise UserError(f"{where}{error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{where}not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{where}not valid TOML: {error}. {_TOML_RULES}") from error
    except ValidationError as error:
        raise UserError(where + "; ".join(map(_describe, error.errors())) + ".") from error


def _describe(problem: Any) -> str:
    key = "".join(f"[{at + 1}]" if isinstance(at, int) else f".{at}" for at in problem["loc"])[1:]
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key}" + ("" if key.islower() else " (keys are lower case)")
    if problem["type"] == "tuple_type":
        return f"{key} is a list: start each entry with [[{key}]]"
    message: str = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
