"""Options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from mriqc_daemon import DEFAULT_DATA_DIR
from mriqc_daemon.records.paths import with_home

if TYPE_CHECKING:
    from mriqc_daemon.config import Config
    from mriqc_daemon.store.directory import Store

Command = TypeVar("Command", bound=Callable[..., None])

config_option = click.option(
    "--config", "config_file", type=Path, metavar="FILE", help="The configuration (TOML)."
)
data_dir_option = click.option(
    "--data-dir",
    type=Path,
    metavar="DIR",
    help=f"The data directory.  [default: the configuration's, or {DEFAULT_DATA_DIR}]",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON record a line, and nothing else."
)


def store_options(command: Command) -> Command:
    """`config_file` and `data_dir`, for `opened_store`."""
    return config_option(data_dir_option(command))


def port_options(command: Command) -> Command:
    """`dicom_port` and `http_port`."""
    dicom = click.option("--dicom-port", type=int, metavar="N", help="[default: 11112]")
    http = click.option("--http-port", type=int, metavar="N", help="[default: 8080]")
    return dicom(http(command))


def load_settings(
    config_file: Path | None, data_dir: Path | None, overrides: dict[str, object] | None = None
) -> "Config":
    from mriqc_daemon.config import load_config

    data_dir = data_dir and with_home(data_dir).absolute()
    return load_config(config_file, {"data_dir": data_dir, **(overrides or {})})


@contextmanager
def opened_store(config_file: Path | None, data_dir: Path | None) -> Iterator["Store"]:
    from mriqc_daemon.store.directory import Store

    if config_file and not data_dir:
        data_dir = load_settings(config_file, None).data_dir
    with closing(Store(with_home(data_dir or DEFAULT_DATA_DIR))) as store:
        yield store
