from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mriqc_daemon.cli.deciding import NUMBER, deciding, print_table, protocol_argument
from mriqc_daemon.cli.options import json_option, load_settings, opened_store, store_options
from mriqc_daemon.records.errors import UserError

if TYPE_CHECKING:
    from mriqc_daemon.records.baseline import Version

version_argument = click.argument("number", metavar="[VERSION]", type=NUMBER, required=False)


@click.group()
def baselines() -> None:
    """Inspect, approve, roll back, relearn, export and import the protocols' baselines.

    With no VERSION, a command takes the one that waits for approval, or else the live one.
    """


@baselines.command("list")
@store_options
@json_option
def versions(config_file: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """Every version of every protocol's baseline."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.store import baselines as stored
    from mriqc_daemon.store import protocols

    with opened_store(config_file, data_dir) as store, store.read() as db:
        found = [v for each in protocols.every(db) for v in stored.of_protocol(db, each.id)]
    records = [
        {
            "protocol": each.protocol_id,
            "version": each.number,
            "state": each.state,
            "made": date.fromtimestamp(each.created_at),
            "label": each.label,
            "set_aside": each.hold,
            "problem": each.problem,
            "acceptance": each.acceptance,
        }
        for each in found
    ]
    if as_json:
        for record in records:
            print_json(record)
    else:
        header = ("Protocol", "Version", "State", "Made", "Named in results")
        print_table(header, (list(record.values())[: len(header)] for record in records))


@baselines.command()
@protocol_argument
@version_argument
@click.option("--sheet", type=Path, metavar="FILE", help="Write its references' pictures (PNG).")
@store_options
def report(
    protocol: int,
    number: int | None,
    sheet: Path | None,
    config_file: Path | None,
    data_dir: Path | None,
) -> None:
    """A version's acceptance report."""
    from mriqc_daemon.pipeline.learning.contact_sheet import contact_sheet
    from mriqc_daemon.pipeline.learning.decisions import find_version

    with opened_store(config_file, data_dir) as store:
        with store.read() as db:
            version = find_version(db, protocol, number)
        _print_reports([version])
        if sheet:
            try:
                sheet.write_bytes(contact_sheet(store, version.id))
            except OSError as error:
                raise UserError(f"Cannot write {sheet}: {error.strerror}.") from error


@baselines.command()
@protocol_argument
@click.argument("numbers", metavar="VERSION VERSION", type=NUMBER, nargs=2)
@store_options
def compare(
    protocol: int, numbers: tuple[int, int], config_file: Path | None, data_dir: Path | None
) -> None:
    """Two versions' reports, side by side."""
    from mriqc_daemon.pipeline.learning.decisions import find_version

    with opened_store(config_file, data_dir) as store, store.read() as db:
        _print_reports([find_version(db, protocol, number) for number in numbers])


@baselines.command()
@protocol_argument
@version_argument
@store_options
def approve(
    protocol: int, number: int | None, config_file: Path | None, data_dir: Path | None
) -> None:
    """Make a version live. One that is not waiting for approval must be given by its number."""
    with deciding(config_file, data_dir) as physicist:
        physicist.approve(protocol, number)


@baselines.command()
@protocol_argument
@store_options
def roll_back(protocol: int, config_file: Path | None, data_dir: Path | None) -> None:
    """Go back to the version that was live before, or to the shipped model."""
    with deciding(config_file, data_dir) as physicist:
        physicist.roll_back(protocol)


@baselines.command()
@protocol_argument
@click.option(
    "--from",
    "first",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="Learn only from series acquired since then.  [default: all that are kept]",
)
@store_options
def relearn(
    protocol: int, first: datetime | None, config_file: Path | None, data_dir: Path | None
) -> None:
    """Have the node learn a new version, once it has enough patients."""
    with deciding(config_file, data_dir) as physicist:
        physicist.relearn_from_day(protocol, first)


@baselines.command()
@click.option("--relearn", type=NUMBER, metavar="ALERT", help="Relearn from that alert's date.")
@click.option("--dismiss", type=NUMBER, metavar="ALERT", help="Close it and keep the baselines.")
@store_options
@json_option
def alerts(
    relearn: int | None,
    dismiss: int | None,
    config_file: Path | None,
    data_dir: Path | None,
    as_json: bool,
) -> None:
    """List the alerts that wait for a physicist, or answer one."""
    from mriqc_daemon.cli.printing import print_json
    from mriqc_daemon.cli.site import named_store
    from mriqc_daemon.store.alerts import open_alerts

    if relearn and dismiss:
        raise click.UsageError("Give --relearn or --dismiss, not both.")
    if alert_id := relearn or dismiss:
        with deciding(config_file, data_dir) as physicist:
            (physicist.relearn_after if relearn else physicist.dismiss)(alert_id)
        return
    with named_store(config_file, data_dir) as (store, scanners), store.read() as db:
        found = [(alert, scanners.get(alert.scanner_id, "")) for alert in open_alerts(db)]
    if as_json:
        for alert, scanner in found:
            print_json(vars(alert) | {"scanner": scanner})
    else:
        print_table(
            ("Alert", "Scanner", "Protocol", "Raised", "What"),
            (
                (a.id, scanner, a.protocol_id or "all", date.fromtimestamp(a.raised_at), a.message)
                for a, scanner in found
            ),
        )


@baselines.command()
@protocol_argument
@version_argument
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder to write.")
@store_options
def export(
    protocol: int, number: int | None, out: Path, config_file: Path | None, data_dir: Path | None
) -> None:
    """Copy a version out, for `import` or `check --baseline`. It holds no pixels."""
    from mriqc_daemon.assessment.baseline import read_baseline, save_baseline
    from mriqc_daemon.pipeline.learning.decisions import find_version
    from mriqc_daemon.pipeline.learning.files import Folders

    with opened_store(config_file, data_dir) as store, store.read() as db:
        version = find_version(db, protocol, number)
    if not version.label:
        raise UserError(f"Version {version.number} has no weights: it is {version.state}.")
    save_baseline(read_baseline(Folders(store.root).baseline(version.id), "cpu"), out)
    click.echo(f"Wrote the baseline {version.label} to {out}.")


@baselines.command("import")
@protocol_argument
@click.argument("folder", type=Path)
@store_options
def bring_in(protocol: int, folder: Path, config_file: Path | None, data_dir: Path | None) -> None:
    """Test a baseline from `export` or `train` on a protocol's references, ready to approve."""
    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.pipeline.learning.importing import import_baseline

    config = load_settings(config_file, data_dir)
    with opened_store(config_file, data_dir) as store:
        assessor = Assessor(config.worker.device, config.scoring.false_alarm_rate)
        version = import_baseline(store, assessor, protocol, folder)
    _print_reports([version])
    click.echo(f"\nTo use it: mriqc-daemon baselines approve {protocol} {version.number}")


def _print_reports(found: "list[Version]") -> None:
    from mriqc_daemon.logs import printable
    from mriqc_daemon.pipeline.learning import figures
    from mriqc_daemon.records.baseline import SEVERITIES

    titles = [f"Version {version.number}, {version.state}" for version in found]
    rows = ((name, *cells) for name, cells in figures.comparison(found).items())
    print_table((f"Protocol {found[0].protocol_id}", *titles), rows)
    for version in found:
        if version.acceptance:
            click.echo()
            rates = ((name, *row) for name, row in figures.detection(version.acceptance).items())
            print_table((f"Found by version {version.number}", *SEVERITIES.values()), rates)
        for remark in figures.remarks(version):
            click.secho(printable(remark), fg="yellow")
