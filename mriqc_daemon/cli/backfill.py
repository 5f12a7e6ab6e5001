from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

import click

from mriqc_daemon.cli.options import load_settings, store_options
from mriqc_daemon.records.errors import UserError

DEFAULT_DAYS = 90
DAY = click.DateTime(["%Y-%m-%d", "%Y%m%d"])


@click.command()
@click.argument("folders", nargs=-1, type=Path, metavar="[FOLDER]...")
@store_options
@click.option(
    "--from",
    "first",
    type=DAY,
    metavar="DATE",
    help=f"The earliest study date.  [default: {DEFAULT_DAYS} days in all]",
)
@click.option(
    "--to", "last", type=DAY, metavar="DATE", help="The latest study date.  [default: yesterday]"
)
def backfill(
    folders: tuple[Path, ...],
    config_file: Path | None,
    data_dir: Path | None,
    first: datetime | None,
    last: datetime | None,
) -> None:
    """Learn from past studies: those in FOLDER, or else those in the configuration's [pacs].

    Run it beside the node. It reports nothing, raises no alarms and yields to live scans.
    Run it again to resume. Exit 1 means that something could not be fetched or read.
    """
    from mriqc_daemon.cli.progress import progress_bar
    from mriqc_daemon.logs import configure_logging
    from mriqc_daemon.pipeline.backfill import folder
    from mriqc_daemon.pipeline.backfill.importer import Importer, Outcome
    from mriqc_daemon.pipeline.backfill.pacs import fetch_days
    from mriqc_daemon.store.backfill import alone
    from mriqc_daemon.store.directory import Store

    config, unreadable = load_settings(config_file, data_dir), 0
    if folders and (first or last):
        raise UserError("--from and --to select studies in a PACS; a folder is imported whole.")
    if not (folders or config.pacs):
        raise UserError("Name a folder, or give --config with a [pacs] section.")
    start, end = _period(first, last)
    with closing(Store(config.data_dir)) as store, alone(store.root):
        importer = Importer(config, store)
        try:
            with progress_bar("Folders" if folders else f"From {end} back to {start}") as progress:
                # In here, so that its lines go above the bar.
                configure_logging(as_json=config.logging.format == "json")
                if config.pacs and not folders:
                    fetch_days(importer, config.pacs, start, end, progress)
                else:
                    files, unreadable = folder.find_series(folders)
                    folder.import_series(importer, files, progress)
            importer.finish()
        finally:
            counts = [f"{count} {outcome}" for outcome, count in importer.tally.items()]
            click.echo(f"Series: {', '.join(counts) or 'none new'}.")
    if unreadable:
        click.echo(f"Files or folders that could not be read: {unreadable}.")
    if unreadable or importer.tally[Outcome.FAILED]:
        raise SystemExit(1)


def _period(first: datetime | None, last: datetime | None) -> tuple[date, date]:
    # Today's exams may still be on their way to the node, where they are live.
    end = min(last.date(), date.today()) if last else date.today() - timedelta(1)
    start = first.date() if first else end - timedelta(DEFAULT_DAYS - 1)
    if start > end:
        raise UserError(f"--from {start} is after --to {end}.")
    return start, end
