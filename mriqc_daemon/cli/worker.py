from pathlib import Path

import click

from mriqc_daemon.cli.options import config_option, load_settings
from mriqc_daemon.records.errors import UserError


@click.command()
@config_option
def worker(config_file: Path | None) -> None:
    """Score for nodes on other machines, through [worker.broker]."""
    from mriqc_daemon.logs import configure_logging
    from mriqc_daemon.pipeline.remote import celery_required

    config = load_settings(config_file, None)
    if config.worker.broker is None:
        raise UserError("A worker needs --config with a [worker.broker] table.")
    configure_logging(as_json=config.logging.format == "json")
    with celery_required():
        from mriqc_daemon.pipeline.remote.server import serve_questions
    serve_questions(config.worker.broker, config.worker.device)
