from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mriqc_daemon.cli.options import json_option, opened_store, store_options
from mriqc_daemon.cli.printing import print_json, print_verdict
from mriqc_daemon.records.series import Series, series_record
from mriqc_daemon.records.verdict import Verdict

if TYPE_CHECKING:
    from mriqc_daemon.store.outbox import Delivery


@click.command()
@store_options
@json_option
def results(config_file: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """List every MR series that the node has received."""
    from mriqc_daemon.store import outbox
    from mriqc_daemon.store.series import all_with_verdicts, notes

    with opened_store(config_file, data_dir) as store, store.read() as db:
        for series, verdict in all_with_verdicts(db):
            deliveries = outbox.of_series(db, series.id)
            if as_json:
                print_json(_record(series, verdict, deliveries) | {"notes": notes(db, series.id)})
            else:
                _print(series, verdict, deliveries)


def _record(
    series: Series, verdict: Verdict | None, deliveries: list["Delivery"]
) -> dict[str, Any]:
    return series_record(
        series.uid,
        series.source,
        series.instances,
        verdict,
        final=series.final,
        id=series.id,
        series_number=series.number,
        series_description=series.description,
        study_instance_uid=series.study.uid,
        scanner=series.scanner,
        received_at=datetime.fromtimestamp(series.first_image_at).astimezone(),
        origin=series.origin,
        reports=[
            {
                "number": delivery.report_number,
                "capture": bool(delivery.capture),
                "destination": delivery.destination,
                "state": delivery.state,
                "problem": delivery.problem,
            }
            for delivery in deliveries
        ],
    )


def _print(series: Series, verdict: Verdict | None, deliveries: list["Delivery"]) -> None:
    from mriqc_daemon.store.outbox import State

    received = datetime.fromtimestamp(series.first_image_at)
    what = f"{received:%Y-%m-%d %H:%M} {series.source} #{series.number} {series.description}"
    print_verdict(what.strip(), verdict, final=series.final)
    for delivery in deliveries:
        if delivery.state == State.UNDELIVERABLE:
            where = f"undeliverable to {delivery.destination}: {delivery.problem}"
            click.secho(f"{'':<12} Its report is {where}.", fg="red")
