"""For commands that call scanners by the site's names."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mriqc_daemon.cli.options import load_settings
from mriqc_daemon.config.scanners import scanner_name
from mriqc_daemon.store import series
from mriqc_daemon.store.directory import Store


@contextmanager
def named_store(
    config_file: Path | None, data_dir: Path | None
) -> Iterator[tuple[Store, dict[int, str]]]:
    """The store, and the name of each scanner by its ID."""
    config = load_settings(config_file, data_dir)
    with closing(Store(config.data_dir)) as store:
        with store.read() as db:
            scanners = series.scanners(db).items()
        yield store, {key: scanner_name(scanner, config.scanners) for key, (scanner, _) in scanners}
