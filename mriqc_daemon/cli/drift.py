from datetime import date, datetime
from pathlib import Path

import click

from mriqc_daemon.cli.deciding import NUMBER
from mriqc_daemon.cli.options import json_option, store_options


@click.command()
@store_options
@json_option
@click.option("--accept", type=NUMBER, metavar="CHART", help="Give that chart a new reference.")
@click.option(
    "--from",
    "first",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="The day on which the new reference starts.  [default: today]",
)
def drift(
    config_file: Path | None,
    data_dir: Path | None,
    as_json: bool,
    accept: int | None,
    first: datetime | None,
) -> None:
    """Say whether each scanner and coil has changed, on patients and on phantoms."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.cli.site import named_store
    from mriqc_daemon.logs import printable
    from mriqc_daemon.pipeline.trends import overview, watch

    if first and accept is None:
        raise click.UsageError("--from goes with --accept.")
    with named_store(config_file, data_dir) as (store, scanners):
        if accept is not None:
            watch.accept(store, accept, first.date() if first else date.today(), "", "command line")
        with store.read() as db:
            standings = overview.standings(db)
    for each in standings:
        track, scanner = each.track, scanners[each.track.scanner_id]
        if as_json:
            names = {"chart": track.id, "scanner": scanner, "coil": track.coil}
            state = {"subject": track.subject, "alert": bool(each.alerts), "summary": each.summary}
            print_json(names | state | {"measures": each.drifts})
        else:
            line = printable(f"{track.id:>3} {scanner}. {track.title}. {each.summary}")
            click.secho(line, fg="yellow" if each.alerts else None)
    if not standings:
        click.echo("No series has been scored yet.", err=True)
