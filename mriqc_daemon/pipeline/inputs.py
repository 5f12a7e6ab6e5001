"""Finds the series in files and folders as people have them."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydicom.uid import UID

from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.dicom.classes import MR_CLASSES, MR_IMAGE_CLASSES
from mriqc_daemon.dicom.envelope import read_file_envelope
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.scan import Scan
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Envelope, Patient

NIFTI_SUFFIXES = (".nii", ".nii.gz")
IMAGE_SUFFIXES = (*NIFTI_SUFFIXES, ".dcm", ".ima")


@dataclass(frozen=True)
class Input:
    """One series, or one path that turned out to be unusable: then `read` says why."""

    source: str
    read: Callable[[], Scan]
    """Raises UserError."""
    series_instance_uid: str | None = None
    instances: int = 1
    patient: Patient = field(default_factory=Patient)
    series_number: str = ""
    series_description: str = ""


def find_inputs(paths: Iterable[str | Path]) -> Iterator[Input]:
    """A series counts once, however its files are spread or repeated over `paths`."""
    series: dict[str, dict[str, tuple[Path, Envelope]]] = defaultdict(dict)
    for given in map(str, paths):
        if obstacle := _obstacle(given):
            yield _unusable(given, obstacle)
            continue
        found = False
        for source, content in _contents(given):
            found = True
            if isinstance(content, Input):
                yield content
            else:
                instances, path = series[content.series_instance_uid], Path(source)
                kept = instances.get(content.sop_instance_uid)
                # Of two copies, the shorter is the one that may have been cut off.
                if kept is None or path.stat().st_size > kept[0].stat().st_size:
                    instances[content.sop_instance_uid] = path, content
        if not found:
            what = "The folder holds no" if Path(given).is_dir() else "The file is not a"
            yield _unusable(given, f"{what} DICOM or NIfTI image.")
    for instances in series.values():
        yield _dicom_input(list(instances.values()))


def read_instances(instances: Sequence[tuple[Path, str]]) -> Scan:
    """The scan in one series' files, each given with its SOP class."""
    images = [path for path, sop_class in instances if sop_class in MR_IMAGE_CLASSES]
    if images:
        return read_series(images)
    sop_class = UID(instances[0][1])
    name = sop_class.name.removesuffix(" Storage") if sop_class.keyword else "an unknown class"
    return Scan((), (), exempt=f"The series holds no greyscale MR images, but {name}.")


def _obstacle(given: str) -> str | None:
    try:
        Path(given).stat()
    except FileNotFoundError:
        return "No such file or folder."
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
    return None


def _contents(given: str) -> Iterator[tuple[str, Input | Envelope]]:
    unreadable: list[OSError] = []
    for source in walk_files(given, unreadable.append):
        try:
            if source.lower().endswith(NIFTI_SUFFIXES):
                yield source, Input(source, partial(read_nifti, Path(source)))
            elif envelope := read_file_envelope(Path(source)):
                yield source, envelope
        except UserError as error:
            yield source, _unusable(source, str(error))
        except OSError as error:
            unreadable.append(error)
    for problem in unreadable:
        source = problem.filename or given
        yield source, _unusable(source, f"It cannot be read: {problem.strerror}.")


def walk_files(given: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    if Path(given).name.upper() == "DICOMDIR" and Path(given).is_file():
        given = str(Path(given).parent)
    if Path(given).is_file():
        yield given
        return
    visited = set()
    for folder, subfolders, names in os.walk(given, onerror=on_error, followlinks=True):
        visited.add(Path(folder).resolve())
        subfolders[:] = sorted(s for s in subfolders if Path(folder, s).resolve() not in visited)
        # macOS leaves a "._" twin beside each file that it copies.
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("._"))
        for file in files:
            try:
                if stat.S_ISREG(file.stat().st_mode):
                    yield str(file)
            except OSError as error:
                # A dead link is a stray, unless it stands for an image that was never fetched.
                if isinstance(error, PermissionError) or file.name.lower().endswith(IMAGE_SUFFIXES):
                    on_error(error)


def _dicom_input(files: list[tuple[Path, Envelope]]) -> Input:
    # As on the node, other objects that share an MR series' UID are no part of it.
    files = [file for file in files if file[1].sop_class_uid in MR_CLASSES] or files
    first = files[0][1]
    folders = {path.parent for path, _ in files}
    source = folders.pop() if len(folders) == 1 else os.path.commonpath(map(Path.resolve, folders))
    return Input(
        str(source),
        partial(read_instances, [(path, envelope.sop_class_uid) for path, envelope in files]),
        first.series_instance_uid,
        len(files),
        first.patient,
        first.series_number,
        first.series_description,
    )


def _unusable(source: str, reason: str) -> Input:
    def read() -> Scan:
        raise UserError(reason)

    return Input(source, read, instances=0)
