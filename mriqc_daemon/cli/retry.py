import time
from pathlib import Path

import click

from mriqc_daemon.cli.options import opened_store, store_options
from mriqc_daemon.records.errors import UserError


@click.command()
@click.argument("series_uid", required=False)
@store_options
def retry(series_uid: str | None, config_file: Path | None, data_dir: Path | None) -> None:
    """Queue failed series and undeliverable reports again.

    All of them, or those of one series. The node takes them up at once, or when it next starts.
    """
    from mriqc_daemon.store import outbox, scoring, series

    with opened_store(config_file, data_dir) as store, store.write() as db:
        if series_uid is not None and series.by_uid(db, series_uid) is None:
            raise UserError(f"The node has no series {series_uid}.")
        failed = scoring.retry_failed(db, series_uid, time.time())
        undeliverable = outbox.retry_undeliverable(db, series_uid, time.time())
    click.echo(f"Queued again: {failed} series and {undeliverable} report(s).")
