"""For commands that need the site's configuration as well as its data."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mriqc_daemon.config import Config, load_config
from mriqc_daemon.config.scanners import scanner_name
from mriqc_daemon.store import series
from mriqc_daemon.store.directory import Store


def site_config(config_file: Path | None, data_dir: Path | None) -> Config:
    return load_config(config_file, {"data_dir": data_dir and data_dir.expanduser().absolute()})


@contextmanager
def named_store(
    config_file: Path | None, data_dir: Path | None
) -> Iterator[tuple[Store, dict[int, str]]]:
    """The store, and the name of each scanner by its ID."""
    config = site_config(config_file, data_dir)
    with closing(Store(config.data_dir)) as store:
        with store.read() as db:
            scanners = series.scanners(db).items()
        yield store, {key: scanner_name(scanner, config.scanners) for key, (scanner, _) in scanners}
