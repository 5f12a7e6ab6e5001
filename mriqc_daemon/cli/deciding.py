"""What `protocols` and `baselines` share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mriqc_daemon.cli.options import opened_store

if TYPE_CHECKING:
    from mriqc_daemon.pipeline.learning.decisions import Physicist

NUMBER = click.IntRange(1, 2**53)
protocol_argument = click.argument("protocol", type=NUMBER)


@contextmanager
def deciding(config_file: Path | None, data_dir: Path | None) -> Iterator["Physicist"]:
    """One change, kept together with its entry in the audit log."""
    from mriqc_daemon.pipeline.learning.decisions import Physicist
    from mriqc_daemon.store import audit

    with opened_store(config_file, data_dir) as store, store.write() as db:
        physicist = Physicist(store, db, "the command line")
        yield physicist
        action, detail = physicist.deed
        audit.add(db, audit.Entry(time.time(), "", "command line", action, detail))
    click.echo(f"{action}: {detail}.")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from mriqc_daemon.logs import printable

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        click.secho("  ".join(map(str.ljust, line, widths)).rstrip(), bold=not number)
