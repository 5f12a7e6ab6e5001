from datetime import datetime
from pathlib import Path

import click

from mriqc_daemon.cli.options import json_option, opened_store, store_options


@click.command()
@store_options
@json_option
def results(config_file: Path | None, data_dir: Path | None, as_json: bool) -> None:
    """List every MR series that the node has received."""
    from mriqc_daemon.cli.printing import print_json, print_verdict
    from mriqc_daemon.records.series import series_record
    from mriqc_daemon.store import outbox
    from mriqc_daemon.store.series import all_with_verdicts

    with opened_store(config_file, data_dir) as store, store.read() as db:
        for series, verdict in all_with_verdicts(db):
            received = datetime.fromtimestamp(series.first_image_at).astimezone()
            deliveries = outbox.of_series(db, series.id)
            if as_json:
                record = series_record(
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
                    received_at=received,
                    reports=[
                        {
                            "number": delivery.report_number,
                            "destination": delivery.destination,
                            "state": delivery.state,
                            "problem": delivery.problem,
                        }
                        for delivery in deliveries
                    ],
                )
                print_json(record)
                continue
            what = (
                f"{received:%Y-%m-%d %H:%M} {series.source} #{series.number} {series.description}"
            )
            print_verdict(what.strip(), verdict, final=series.final)
            for delivery in deliveries:
                if delivery.state == outbox.State.UNDELIVERABLE:
                    where = f"undeliverable to {delivery.destination}: {delivery.problem}"
                    click.secho(f"{'':<12} Its report is {where}.", fg="red")
