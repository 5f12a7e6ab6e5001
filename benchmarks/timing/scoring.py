"""The models and the decoders, with no network in the way."""

import subprocess
from functools import partial
from pathlib import Path

from benchmarks.timing.common import Rows, median_seconds, seconds, stack
from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.nifti import read_nifti
from tests.support.peers import save
from tests.support.tools import tool
from tests.support.volumes import save_nifti, scan_of

MRQY_VOLUMES = 3
ENCODERS = {
    "uncompressed": ["dcmconv", "+te"],
    "deflate": ["dcmconv", "+td"],
    "RLE": ["dcmcrle"],
    "JPEG lossless": ["dcmcjpeg", "+e1"],
    "JPEG-LS": ["dcmcjpls"],
    "JPEG 2000": ["gdcmconv", "--j2k"],
}


def against_mrqy(folder: Path, mrqy: Path | None) -> Rows:
    from mriqc_daemon.assessment.verdict import Assessor

    assessor = Assessor()
    file = save_nifti(stack(), folder / "head.nii")
    ours = median_seconds(lambda: assessor.assess(read_nifti(file)), 21)
    yield f"Reading and scoring 30×256×256 on {assessor.device}", f"{ours * 1000:.0f} ms"
    for size in ((176, 256), (40, 1024)):
        took = median_seconds(partial(assessor.assess, scan_of(stack(*size))))
        yield f"Scoring {size[0]}×{size[1]}×{size[1]}", f"{took * 1000:.0f} ms"
    if mrqy:
        _run_mrqy(mrqy, folder / "warm-up", 1)  # its first start compiles, and fills the disk cache
        # The difference between two runs leaves its start-up out.
        few, many = (_run_mrqy(mrqy, folder / str(n), n) for n in (1, 1 + MRQY_VOLUMES))
        theirs = (many - few) / MRQY_VOLUMES
        yield "MRQy on the same 30×256×256", f"{theirs:.1f} s, {theirs / ours:.0f}× as long"


def _run_mrqy(python: Path, folder: Path, volumes: int) -> float:
    (folder / "in").mkdir(parents=True)
    for number in range(volumes):
        save_nifti(stack(), folder / f"in/head{number}.nii")
    command = [python.absolute(), "-m", "mrqy.QC", "speed", folder / "in"]
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def compressed_syntaxes(folder: Path) -> Rows:
    plain = sorted(save(mr_series(stack(300)), folder / "plain").iterdir())
    for name, (program, *options) in ENCODERS.items():
        (folder / name).mkdir()
        files = [folder / name / file.name for file in plain]
        for source, target in zip(plain, files, strict=True):
            subprocess.run([tool(program), *options, source, target], check=True)
        usual, large = (median_seconds(partial(_load, files[:n]), 3) for n in (30, 300))
        yield f"Assembling 30 / 300 images, {name}", f"{usual * 1000:.0f} / {large * 1000:.0f} ms"


def _load(files: list[Path]) -> None:
    read_series(files).volumes[0].load()
