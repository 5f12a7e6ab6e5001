from datetime import date
from pathlib import Path

import click

from mriqc_daemon.cli.options import json_option, store_options


@click.command()
@store_options
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
@click.option(
    "--months", type=click.IntRange(1, 120), default=12, show_default=True, help="How far back."
)
def repeats(
    config_file: Path | None, data_dir: Path | None, as_json: bool, as_csv: bool, months: int
) -> None:
    """Count confirmed repeats, their reasons and the minutes lost, by month and protocol."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.cli.site import named_store
    from mriqc_daemon.logs import printable
    from mriqc_daemon.pipeline.trends.repeats import COLUMNS, REASONS, by_month, table

    with named_store(config_file, data_dir) as (store, scanners), store.read() as db:
        rows = table(db, by_month(db, months, date.today()), scanners)
    if as_csv:
        from mriqc_daemon.web.export import csv_text

        click.echo("".join(csv_text(COLUMNS, rows)), nl=False)
        return
    for row in rows:
        record = dict(zip(map(str, COLUMNS), row, strict=True))
        if as_json:
            print_json(record)
            continue
        line = "{month} {scanner}. {protocol}: {repeats} of {series} ({repeat_rate:.1%})"
        line += ", {minutes_lost} minutes lost" if record["minutes_lost"] else ""
        reasons = ", ".join(f"{why} {record[why]}" for why in REASONS if record[why])
        click.echo(printable(f"{line.format_map(record)}. {reasons.capitalize()}".strip()))
    if not rows:
        click.echo(f"No live series in the last {months} months.", err=True)
