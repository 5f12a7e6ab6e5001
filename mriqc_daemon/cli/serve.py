import logging
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from mriqc_daemon.cli.options import store_options


@click.command()
@store_options
@click.option("--dicom-port", type=int, metavar="N", help="[default: 11112]")
@click.option("--http-port", type=int, metavar="N", help="[default: 8080]")
def serve(
    config_file: Path | None, data_dir: Path | None, dicom_port: int | None, http_port: int | None
) -> None:
    """Run the node."""
    from mriqc_daemon.config import load_config
    from mriqc_daemon.logs import configure_logging

    overrides = {
        "data_dir": data_dir and data_dir.expanduser().absolute(),
        "dicom.port": dicom_port,
        "http.port": http_port,
    }
    config = load_config(config_file, overrides)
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
