"""Past series from folders, which are only read."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from mriqc_daemon.dicom.classes import MR_CLASSES
from mriqc_daemon.dicom.envelope import read_file_envelope
from mriqc_daemon.pipeline.backfill.importer import Batch, Importer, Outcome
from mriqc_daemon.pipeline.inputs import walk_files
from mriqc_daemon.records.errors import UserError

log = logging.getLogger(__name__)


def find_series(paths: Iterable[Path]) -> tuple[dict[str, list[str]], int]:
    """The files of each MR series by its UID, and how many files or folders are unreadable."""
    files: dict[str, list[str]] = defaultdict(list)
    problems: list[Exception] = []
    log.info("Reading the header of each file")
    for path in paths:
        if not path.exists():
            raise UserError(f"{path}: no such file or folder.")
        for file in walk_files(str(path), problems.append):
            try:
                envelope = read_file_envelope(Path(file))
            except (UserError, OSError) as error:
                problems.append(error.with_traceback(None))
                continue
            if envelope and envelope.sop_class_uid in MR_CLASSES:
                files[envelope.series_instance_uid].append(file)
    if not files:
        raise UserError("No MR series in DICOM files was found. NIfTI files name no scanner.")
    log.info("Found %d MR series", len(files))
    return files, len(problems)


def import_series(
    importer: Importer, files: dict[str, list[str]], progress: Callable[[float], None]
) -> None:
    for done, (series_uid, paths) in enumerate(files.items(), 1):
        try:
            importer.take(series_uid, None, partial(_copy, paths))
        except OSError as error:
            importer.tally[Outcome.FAILED] += 1
            log.warning("Series %d of %d could not be copied: %s", done, len(files), error.strerror)
        progress(done / len(files))


def _copy(paths: list[str], batch: Batch) -> None:
    for path in map(Path, paths):
        envelope = read_file_envelope(path)
        if envelope and envelope.sop_instance_uid not in batch.envelopes:
            with path.open("rb") as file:
                batch.add(envelope, path.stat().st_size, iter(partial(file.read, 1 << 20), b""))
