"""A baseline, and the folder that holds it: weights and a manifest, never pixels."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from mriqc_daemon.assessment.calibration import Norm
from mriqc_daemon.detectors.artefact import Calibration
from mriqc_daemon.detectors.icocc import Icocc, IcoccSettings
from mriqc_daemon.detectors.runtime import dump_weights, load_weights
from mriqc_daemon.detectors.tfc import Tfc, TfcSettings
from mriqc_daemon.records.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"
WEIGHTS = ("tfc.safetensors", "icocc.safetensors")


@dataclass(frozen=True)
class ArtefactNorm:
    network: str
    """The version of the artefact network whose statistics were fitted."""
    calibration: Calibration


@dataclass(frozen=True)
class Profile:
    """All that a baseline knows, apart from its weights."""

    name: str
    seed: int
    series: int
    patients: int
    outliers: int
    """Series left out of the final training for being unlike the rest."""
    tfc_settings: TfcSettings
    icocc_settings: IcoccSettings
    tfc: Norm
    icocc: Norm
    artefact: ArtefactNorm | None
    """None if the protocol is too coarse for that network."""


@dataclass(frozen=True)
class Baseline:
    profile: Profile
    tfc: Tfc
    icocc: Icocc
    version: str
    """A digest of the profile and the weights, which also reveals damage to either."""

    @classmethod
    def sealed(cls, profile: Profile, tfc: Tfc, icocc: Icocc) -> Self:
        weights = dump_weights(tfc), dump_weights(icocc)
        return cls(profile, tfc, icocc, _digest(msgspec.json.encode(profile), weights))

    @property
    def label(self) -> str:
        """What a verdict calls it."""
        return f"{self.profile.name} {self.version}"


@dataclass(frozen=True)
class _Header:
    format: int


@dataclass(frozen=True)
class _Manifest(_Header):
    version: str
    profile: msgspec.Raw


def check_destination(folder: Path) -> None:
    """Refuses to replace anything but a baseline, and can be called before the long training."""
    if not folder.exists():
        return
    if not folder.is_dir() or {path.name for path in folder.iterdir()} - {MANIFEST, *WEIGHTS}:
        raise UserError(f"{folder} holds something other than a baseline; choose a new folder.")


def save_baseline(baseline: Baseline, folder: Path) -> None:
    """The folder appears whole or not at all, replacing any baseline that was there."""
    check_destination(folder)
    try:
        _replace_folder(folder.resolve(), baseline_files(baseline))
    except OSError as error:
        raise UserError(f"Cannot write the baseline to {folder}: {error.strerror}.") from error


def read_baseline(folder: Path, device: str) -> Baseline:
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a baseline: it has no {MANIFEST}.")
    try:
        present = [name for name in (MANIFEST, *WEIGHTS) if (folder / name).exists()]
        files = {name: (folder / name).read_bytes() for name in present}
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return parse_baseline(files, device, f"The baseline in {folder}")


def baseline_files(baseline: Baseline) -> dict[str, bytes]:
    """The contents of its folder, by name."""
    profile = msgspec.Raw(msgspec.json.encode(baseline.profile))
    manifest = msgspec.json.encode(_Manifest(FORMAT, baseline.version, profile))
    files = dict(zip(WEIGHTS, map(dump_weights, (baseline.tfc, baseline.icocc)), strict=True))
    return files | {MANIFEST: msgspec.json.format(manifest) + b"\n"}


def parse_baseline(files: dict[str, bytes], device: str, called: str = "The baseline") -> Baseline:
    manifest, weights = _verified(files, called)
    try:
        profile = msgspec.json.decode(manifest.profile, type=Profile)
        tfc, icocc = Tfc(profile.tfc_settings), Icocc(profile.icocc_settings)
        load_weights(tfc, weights[0])
        load_weights(icocc, weights[1])
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{called} does not fit this version; train it again.") from error
    return Baseline(profile, tfc.to(device), icocc.to(device), manifest.version)


def _verified(files: dict[str, bytes], called: str) -> tuple[_Manifest, list[bytes]]:
    try:
        if msgspec.json.decode(files[MANIFEST], type=_Header).format > FORMAT:
            raise UserError(f"{called} is in a newer format; upgrade mriqc-daemon.")
        manifest = msgspec.json.decode(files[MANIFEST], type=_Manifest)
        weights = [files[name] for name in WEIGHTS]
    except KeyError as error:
        raise UserError(f"{called} is damaged: it has no {error.args[0]}.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{called} is damaged: {error}.") from error
    if _digest(bytes(manifest.profile), weights) != manifest.version:
        raise UserError(f"{called} is damaged: it changed after it was trained.")
    return manifest, weights


def _digest(profile: bytes, weights: Iterable[bytes]) -> str:
    compact = msgspec.json.format(profile, indent=-1)  # so that line endings do not matter
    return hashlib.sha256(b"".join([compact, *weights])).hexdigest()[:12]


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".baseline-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        for name, content in files.items():
            with (new / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        new.rename(folder)
