from pathlib import Path

import click

from mriqc_daemon.cli.options import opened_store, store_options


@click.command()
@click.argument("archive", type=Path)
@store_options
def backup(archive: Path, config_file: Path | None, data_dir: Path | None) -> None:
    """Copy the data directory to a tar file, while the node runs or not.

    It holds results, answers, accounts, reports and baselines, and only the images that are not
    judged yet. It is patient data, and is not encrypted.
    """
    from mriqc_daemon.store.backup import write_backup

    with opened_store(config_file, data_dir) as store:
        write_backup(store, archive)
    click.echo(f"Wrote {archive} ({archive.stat().st_size / 1e6:,.1f} MB).")
