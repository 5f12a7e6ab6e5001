from pathlib import Path

import click

from mriqc_daemon.records.errors import UserError


@click.command()
@click.argument("file", type=Path, default="mriqc.toml")
def init(file: Path) -> None:
    """Write a commented configuration, to mriqc.toml unless FILE is given."""
    from mriqc_daemon.config.reference import commented_file

    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(commented_file())
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}.") from error
    click.echo(f"Wrote {file}. Edit it, then run: mriqc-daemon doctor --config {file}")
