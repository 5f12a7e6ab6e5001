"""The command line: parse, call, print.

Commands import what they need when they run, so that `--help` and `results` start quickly.
"""

import sqlite3
from importlib import import_module
from typing import Any

import click

from mriqc_daemon import __version__
from mriqc_daemon.records.errors import UserError

# Each is a module of this package that defines a command of the same name.
COMMANDS = (
    "serve",
    "results",
    "check",
    "train",
    "evaluate",
    "demo",
    "backfill",
    "drift",
    "deviations",
    "repeats",
    "protocols",
    "baselines",
    "retry",
    "erase",
    "user",
    "init",
    "doctor",
    "backup",
    "restore",
    "worker",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, PermissionError) as error:
            raise Refusal(str(error)) from error
        except sqlite3.DatabaseError as error:
            raise Refusal(f"The database cannot be used: {error}.") from error


@click.group(cls=Commands)
@click.version_option(__version__)
def main() -> None:
    """MRI quality control as a DICOM node."""
