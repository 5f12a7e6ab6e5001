"""Phantoms, protocol tolerances and the archive that past studies come from."""

import re
from enum import StrEnum
from fnmatch import fnmatchcase

from pydantic import Field

from mriqc_daemon.config.fields import AETitle, Host, Section, SocketTimeout
from mriqc_daemon.config.network import ClientTls, Destination
from mriqc_daemon.records.identity import Patient


class Phantoms(Section):
    """A pattern matches the whole text in any case; `^`, `_`, `-` and `.` count as spaces."""

    names: tuple[str, ...] = Field(
        ("phantom", "acr phantom", "phantom acr", "q[ac] phantom", "phantom q[ac]"),
        description="Patient names that mean a phantom. `*`, `?` and `[...]` are wildcards.",
    )
    ids: tuple[str, ...] = Field(
        ("phantom", "phantom[0-9]*", "phantom [0-9]*", "* phantom", "* phantom [0-9]*"),
        description="The same for patient IDs.",
    )

    def matches(self, patient: Patient) -> bool:
        return _matches(patient.name, self.names) or _matches(patient.id, self.ids)


def _matches(text: str, patterns: tuple[str, ...]) -> bool:
    return bool(text) and any(fnmatchcase(_plain(text), _plain(each)) for each in patterns)


def _plain(text: str) -> str:
    # What stands in brackets is left alone, since a hyphen there makes a range.
    spaced = re.sub(r"(\[[^\]]*\])|[-^_.\s]+", lambda found: found[1] or " ", text)
    return spaced.strip().casefold()


class Tolerances(Section):
    """How far, in per cent, a series may lie from its protocol's usual value without a note."""

    repetition_time: float = Field(20, ge=0, description="TR, which follows the slice count.")
    echo_time: float = Field(10, ge=0, description="TE.")
    inversion_time: float = Field(5, ge=0, description="TI.")
    flip_angle: float = Field(15, ge=0, description="Scanners lower it to stay within SAR limits.")
    echo_train_length: float = Field(20, ge=0, description="Echoes for each excitation.")
    averages: float = Field(10, ge=0, description="Signal averages.")
    bandwidth: float = Field(15, ge=0, description="Pixel bandwidth.")
    matrix: float = Field(10, ge=0, description="Either side of the acquired matrix.")
    field_of_view: float = Field(15, ge=0, description="Either side of the field of view.")
    slice_thickness: float = Field(5, ge=0, description="Slice thickness.")


class Retrieve(StrEnum):
    GET = "get"
    MOVE = "move"


class Pacs(Section):
    ae_title: AETitle = Field(description="The AE title that answers queries.")
    host: Host = Field(description="Its IP address or host name.")
    port: int = Field(gt=0, le=65535, description="Its DICOM port.")
    retrieve: Retrieve = Field(Retrieve.GET, description="`get` for C-GET, or `move` for C-MOVE.")
    move_ae_title: AETitle = Field(
        "MRIQC_BACKFILL", description="The C-MOVE destination, as the PACS knows it."
    )
    move_port: int = Field(11113, gt=0, le=65535, description="Where that destination listens.")
    series_per_minute: float = Field(30, gt=0, description="The most that `backfill` asks for.")
    timeout_seconds: SocketTimeout = Field(300, description="How long to wait for each answer.")
    tls: ClientTls | None = None

    @property
    def peer(self) -> Destination:
        shared = Destination.model_fields.keys() & type(self).model_fields.keys()
        return Destination(**{key: getattr(self, key) for key in shared})
