"""Paths as people type them."""

from pathlib import Path

from mriqc_daemon.records.errors import UserError


def with_home(path: Path) -> Path:
    """With a leading `~` or `~user` spelt out."""
    try:
        return path.expanduser()
    except RuntimeError as error:
        raise UserError(f"Cannot use {path}: {path.parts[0]} is nobody's home folder.") from error
