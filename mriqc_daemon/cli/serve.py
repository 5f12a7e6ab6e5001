import logging
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from mriqc_daemon.cli.options import load_settings, port_options, store_options


@click.command()
@store_options
@port_options
def serve(
    config_file: Path | None, data_dir: Path | None, dicom_port: int | None, http_port: int | None
) -> None:
    """Run the node."""
    from mriqc_daemon.logs import configure_logging

    config = load_settings(
        config_file, data_dir, {"dicom.port": dicom_port, "http.port": http_port}
    )
    configure_logging(as_json=config.logging.format == "json")

    from mriqc_daemon.daemon import running

    with running(config) as daemon:
        daemon.stop_requested.wait()
    exit_now()


def exit_now() -> NoReturn:
    """Python would wait for pynetdicom's threads, and those for a stalled PACS."""
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)
