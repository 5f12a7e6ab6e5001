import sys
from pathlib import Path

import click

from mriqc_daemon.cli.options import load_settings, store_options


@click.command()
@store_options
def doctor(config_file: Path | None, data_dir: Path | None) -> None:
    """Check the set-up, and say how to mend what fails.

    Covers the configuration, disk, database, certificates, models and device, and sends C-ECHO to
    each destination. Exits 1 if a check fails.
    """
    from mriqc_daemon.logs import printable, silence_libraries
    from mriqc_daemon.pipeline import checkup

    silence_libraries()
    config = load_settings(config_file, data_dir)
    checks = [
        checkup.Check(
            "Configuration", f"{config_file} is valid" if config_file else "the defaults"
        ),
        *checkup.check_senders(config),
        checkup.check_disk(config),
        checkup.check_database(config, thorough=True),
        *checkup.check_certificates(config),
        checkup.check_models(config),
        *checkup.check_destinations(config),
    ]
    for check in checks:
        mark = click.style("FAIL", "red") if check.remedy else click.style("ok  ", "green")
        click.echo(f"{mark} {check.subject}: {printable(check.finding)}")
        if check.remedy:
            click.echo(f"     {check.remedy}")
    sys.exit(int(any(check.remedy for check in checks)))
