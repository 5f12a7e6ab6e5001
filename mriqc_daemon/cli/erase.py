from datetime import date
from pathlib import Path

import click

from mriqc_daemon.cli.options import opened_store, store_options


@click.command()
@click.argument("patient_id", required=False)
@click.option("--issuer", help="The issuer of the ID, where several hospitals use it.")
@click.option("--born", metavar="YYYYMMDD", help="The birth date, where several people have it.")
@click.option("--study", metavar="UID", help="One exam, for a patient with no ID of their own.")
@click.option("--yes", is_flag=True, help="Erase without asking.")
@store_options
def erase(
    patient_id: str | None,
    issuer: str | None,
    born: str | None,
    study: str | None,
    yes: bool,
    config_file: Path | None,
    data_dir: Path | None,
) -> None:
    """Erase all that the node holds of a patient, after a preview.

    Reports that were delivered, and backups, are out of its reach.
    """
    from mriqc_daemon.logs import printable
    from mriqc_daemon.pipeline import erasure

    with opened_store(config_file, data_dir) as store:
        found = erasure.find(store, erasure.Selection(patient_id, issuer, born, study))
        for series in found:
            patient, received = series.patient, date.fromtimestamp(series.first_image_at)
            who = f"{patient.name} ({patient.id}, born {patient.birth_date or 'unknown'})"
            click.echo(printable(f"{who}  {received}  #{series.number} {series.description}"))
        if not yes:
            click.confirm(f"Erase these {len(found)} series for good?", abort=True)
        erasure.erase(store, found)
    click.echo(f"Erased {len(found)} series.")
