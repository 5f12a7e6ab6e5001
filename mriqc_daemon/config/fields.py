"""The kinds of value that the configuration's sections are made of."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, IPvAnyAddress

_folder = ContextVar("folder", default=Path())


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
    return (_folder.get() / path.expanduser()).absolute()


def _check_ae_title(title: str) -> str:
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError(f"{title!r} is no AE title (1 to 16 ASCII characters, no backslash)")
    return title


LocalPath = Annotated[Path, AfterValidator(_locate)]
AETitle = Annotated[str, AfterValidator(_check_ae_title)]
Port = Annotated[int, Field(ge=0, le=65535)]
ListenAddress = Annotated[
    IPvAnyAddress, BeforeValidator(lambda host: "127.0.0.1" if host == "localhost" else host)
]
