from pathlib import Path

import click

from mriqc_daemon.cli.deciding import NUMBER, deciding, print_table, protocol_argument
from mriqc_daemon.cli.options import json_option, load_settings, opened_store, store_options


@click.group()
def protocols() -> None:
    """Show, name, merge, split and ignore the protocols that the node has found."""


@protocols.command("list")
@store_options
@json_option
def coverage(config_file: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """Each protocol's baseline or progress, and the flags among its last 100 series."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.cli.site import named_store
    from mriqc_daemon.pipeline.learning.coverage import standings
    from mriqc_daemon.store.coverage import activity

    needed = load_settings(config_file, data_dir).learning.patients
    with named_store(config_file, data_dir) as (store, scanners), store.read() as db:
        found = [(each, activity(db, each.protocol.id)) for each in standings(db, needed)]
    records = [
        {
            "protocol": each.protocol.id,
            "scanner": scanners.get(each.protocol.scanner_id, ""),
            "title": each.protocol.title,
            **vars(recent),
            "stage": each.stage,
            "summary": each.summary,
            "patients": each.patients if each.protocol.learning else None,
        }
        for each, recent in found
    ]
    if as_json:
        for record in records:
            print_json(record)
    elif records:
        keys = ("protocol", "scanner", "title", "series_name", "flagged", "agreed", "summary")
        header = ("No.", "Scanner", "Protocol", "Last called", "Flagged", "Agreed", "Baseline")
        print_table(header, ([record[key] for key in keys] for record in records))
    else:
        click.echo("No series has been judged yet.", err=True)


@protocols.command()
@protocol_argument
@store_options
def parts(protocol: int, config_file: Path | None, data_dir: Path | None) -> None:
    """The names and thicknesses within a protocol, any of which can be split off."""
    from mriqc_daemon.pipeline.learning.decisions import find_protocol
    from mriqc_daemon.store import curation

    with opened_store(config_file, data_dir) as store, store.read() as db:
        found = curation.parts(db, find_protocol(db, protocol).id)
    rows = ((part.key, part.name, part.thickness_mm or "", part.series) for part in found)
    print_table(("Part", "Called", "Thickness, mm", "Series"), rows)


@protocols.command()
@protocol_argument
@click.argument("text", metavar="NAME")
@store_options
def name(protocol: int, text: str, config_file: Path | None, data_dir: Path | None) -> None:
    """Name a protocol. An empty name brings its description back."""
    with deciding(config_file, data_dir) as physicist:
        physicist.name(protocol, text)


@protocols.command()
@protocol_argument
@click.option("--into", required=True, type=NUMBER, metavar="PROTOCOL", help="The one that stays.")
@store_options
def merge(protocol: int, into: int, config_file: Path | None, data_dir: Path | None) -> None:
    """Join two protocols of one scanner, and learn a baseline that knows both."""
    with deciding(config_file, data_dir) as physicist:
        physicist.merge(protocol, into)


@protocols.command()
@protocol_argument
@click.argument("part")
@store_options
def split(protocol: int, part: str, config_file: Path | None, data_dir: Path | None) -> None:
    """Give one of a protocol's `parts` a protocol of its own."""
    with deciding(config_file, data_dir) as physicist:
        physicist.split(protocol, part)


@protocols.command()
@protocol_argument
@click.option("--undo", is_flag=True, help="Learn it again.")
@store_options
def ignore(protocol: int, undo: bool, config_file: Path | None, data_dir: Path | None) -> None:
    """Delete a protocol's references and stop learning it. The shipped model still judges it."""
    with deciding(config_file, data_dir) as physicist:
        physicist.ignore(protocol, not undo)
