from datetime import datetime, timedelta
from pathlib import Path

import click

from mriqc_daemon.cli.options import json_option, store_options


@click.command()
@store_options
@json_option
@click.option(
    "--days", type=click.IntRange(1, 7300), default=30, show_default=True, help="How far back."
)
def deviations(config_file: Path | None, data_dir: Path | None, as_json: bool, days: int) -> None:
    """List the series whose settings departed from their protocol's usual ones."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.cli.site import named_store
    from mriqc_daemon.logs import printable
    from mriqc_daemon.store.deviations import since

    with named_store(config_file, data_dir) as (store, scanners), store.read() as db:
        found = since(db, (datetime.now() - timedelta(days)).timestamp())
    for noted in found:
        scanner = scanners[noted.scanner_id]
        acquired = datetime.fromtimestamp(noted.acquired_at).astimezone()
        if as_json:
            record = {"series_instance_uid": noted.series_instance_uid, "acquired_at": acquired}
            names = {"scanner": scanner, "protocol": noted.protocol}
            print_json(record | names | vars(noted.deviation))
        else:
            where = f"{acquired:%Y-%m-%d %H:%M} {scanner}. {noted.protocol}."
            click.echo(printable(f"{where} {noted.deviation.sentence}"))
    if not found:
        click.echo(f"No deviation in the last {days} days.", err=True)
