from pathlib import Path

import click

from mriqc_daemon.cli.options import load_settings, store_options


@click.command()
@click.argument("archive", type=Path)
@store_options
def restore(archive: Path, config_file: Path | None, data_dir: Path | None) -> None:
    """Restore a backup into a new or empty data directory."""
    from mriqc_daemon.store.backup import restore_backup

    root = load_settings(config_file, data_dir).data_dir
    restore_backup(archive, root)
    click.echo(f"Restored {archive} to {root}.")
