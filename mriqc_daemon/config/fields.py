"""The kinds of value that the configuration's sections are made of."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, IPvAnyAddress

from mriqc_daemon.records.paths import with_home

_folder = ContextVar("folder", default=Path())
_HOST_NAME = re.compile(r"([\w-]{1,63}\.)*(?!\d+\.?$)[\w-]{1,63}\.?", re.ASCII)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, str_strip_whitespace=True
    )


@contextmanager
def folder_of_file(path: Path | None) -> Iterator[None]:
    """Within this, relative paths start from the folder of the configuration file."""
    token = _folder.set(path.parent if path else Path())
    try:
        yield
    finally:
        _folder.reset(token)


def _locate(path: Path) -> Path:
    return (_folder.get() / with_home(path)).absolute()


def _check_ae_title(title: str) -> str:
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError(f"{title!r} is no AE title (1 to 16 ASCII characters, no backslash)")
    return title


def _check_host(host: str) -> str:
    """Scanner consoles pad addresses with zeros, which the resolver would read as octal."""
    with suppress(ValueError):
        ip_address(host)
        return host
    if not _HOST_NAME.fullmatch(host):
        raise ValueError(f"{host!r} is no IP address or host name (no leading zeros, and no port)")
    return host


def _check_hosts(hosts: str) -> str:
    with suppress(ValueError):
        ip_network(hosts, strict=False)
        return hosts
    return _check_host(hosts)


LocalPath = Annotated[Path, AfterValidator(_locate)]
AETitle = Annotated[str, AfterValidator(_check_ae_title)]
Port = Annotated[int, Field(ge=0, le=65535)]
Host = Annotated[str, AfterValidator(_check_host)]
HostOrNetwork = Annotated[str, AfterValidator(_check_hosts)]
SocketTimeout = Annotated[float, Field(gt=0, le=1_000_000)]
"""Seconds. A socket takes no infinite one."""
ListenAddress = Annotated[
    IPvAnyAddress, BeforeValidator(lambda host: "127.0.0.1" if host == "localhost" else host)
]
