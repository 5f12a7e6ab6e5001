"""The files beside the database. They are named by hashes, so no sender's text is a path."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path


class Files:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.images = root / "images"
        self._reports = root / "reports"

    def prepare(self) -> None:
        for folder in (self.images, self._reports):
            folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(self._root)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._root).free

    def image_folder(self, series_uid: str) -> Path:
        """Whatever holds a series' pixels belongs here, and is purged with it."""
        return self.images / _hashed(series_uid)

    def image(self, series_uid: str, sop_instance_uid: str) -> Path:
        return self.images / f"{_hashed(series_uid)}/{_hashed(sop_instance_uid)}.dcm"

    def report(self, series_uid: str, number: int) -> Path:
        return self._reports / _hashed(series_uid) / f"{number}.dcm"

    def capture(self, series_uid: str, number: int) -> Path:
        """The picture that goes with a report."""
        return self.report(series_uid, number).with_suffix(".capture.dcm")

    def remove_images(self, series_uid: str) -> None:
        remove_folder(self.image_folder(series_uid))

    def remove_report(self, series_uid: str, number: int) -> None:
        report = self.report(series_uid, number)
        report.unlink(missing_ok=True)
        self.capture(series_uid, number).unlink(missing_ok=True)
        with suppress(OSError):  # it may hold other reports
            report.parent.rmdir()

    def remove_series(self, series_uid: str) -> None:
        self.remove_images(series_uid)
        remove_folder(self._reports / _hashed(series_uid))

    def strays(self, with_images: Iterable[str], with_reports: Iterable[str]) -> Iterator[Path]:
        """The folders that belong to none of these series, as a crash can leave them."""
        for parent, uids in ((self.images, with_images), (self._reports, with_reports)):
            known = set(map(_hashed, uids))
            yield from (folder for folder in parent.iterdir() if folder.name not in known)


def write_durably(path: Path, pieces: Iterable[bytes]) -> None:
    """Once this returns, the whole file survives a power cut. Until then, an older one does."""
    partial = path.with_name(f"{secrets.token_hex(8)}.part")
    try:
        _create(partial, pieces)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def write_unseen(path: Path, pieces: Iterable[bytes]) -> None:
    """`write_durably`, for a file that nobody reads before it is indexed.

    A new one is written in place: a rename costs the file system a second commit. If that fails,
    the part stays until another copy replaces it, as it may by then be another sender's whole.
    """
    try:
        _create(path, pieces)
    except FileExistsError:
        write_durably(path, pieces)
    else:
        sync_folder(path.parent)


def _create(path: Path, pieces: Iterable[bytes]) -> None:
    if not path.parent.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        sync_folder(path.parent.parent)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file)


def remove_folder(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _hashed(uid: str) -> str:
    return sha256(uid.encode()).hexdigest()[:32]
