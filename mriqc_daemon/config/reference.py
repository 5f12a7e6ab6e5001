"""Every key of the configuration, read from its models, for `init` and for the manual."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from types import GenericAlias
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mriqc_daemon.config import Config


@dataclass(frozen=True)
class Key:
    name: str
    description: str
    default: str | None
    """As TOML; None if it has none."""
    required: bool


@dataclass(frozen=True)
class Table:
    header: str
    """Such as `[dicom]` or `[[senders]]`; empty for the top of the file."""
    always_there: bool
    keys: tuple[Key, ...]


def tables(model: type[BaseModel] = Config, path: str = "", holder: Any = None) -> Iterator[Table]:
    """`holder` is the annotation that holds `model`: itself, an optional one or a tuple."""
    sections = {name: _section(field.annotation) for name, field in model.model_fields.items()}
    keys = tuple(_key(name, model.model_fields[name]) for name in sections if not sections[name])
    header = f"[[{path}]]" if isinstance(holder, GenericAlias) else path and f"[{path}]"
    yield Table(header, holder in (None, model), keys)
    for name, section in sections.items():
        if section:
            yield from tables(
                section, f"{path}.{name}".lstrip("."), model.model_fields[name].annotation
            )


def commented_file() -> str:
    """A configuration that shows every key and changes nothing."""
    lines = [
        "# mriqc-daemon. Each key shows its default; remove the # before a key to change it.",
        "# No destination is switched on, so the node watches and sends nothing.",
        "# Relative paths start from this file's folder.",
    ]
    for table in tables():
        lines.append("")
        if table.header:
            lines.append(table.header if table.always_there else f"#{table.header}")
        for key in table.keys:
            lines.append(f"# {key.description}{' Required.' if key.required else ''}")
            lines.append(f"#{key.name} = {key.default or ''}".rstrip())
    return "\n".join(lines) + "\n"


def _section(annotation: Any) -> type[BaseModel] | None:
    candidates = (c for c in (annotation, *get_args(annotation)) if not get_args(c))
    return next((c for c in candidates if isinstance(c, type) and issubclass(c, BaseModel)), None)


def _key(name: str, field: FieldInfo) -> Key:
    has_default = not field.is_required() and field.default is not None
    default = json.dumps(field.default, default=str) if has_default else None
    return Key(name, field.description or "", default, field.is_required())
