"""The commands as people type them, start-up included, and the making of reports."""

import subprocess
import sys
from datetime import datetime
from functools import partial
from io import BytesIO
from pathlib import Path

from benchmarks.timing.common import Rows, clinical_files, median_seconds, seconds, stack
from mriqc_daemon.dicom.assembly import read_series
from mriqc_daemon.dicom.report import report_header
from mriqc_daemon.dicom.report.structured import build_report
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.records.report import ReportIdentity
from mriqc_daemon.records.verdict import Verdict
from tests.support.bench import PASSED, workerless
from tests.support.peers import save


def start_up_and_check(folder: Path) -> Rows:
    yield "`--help`", f"{median_seconds(partial(_run, '--help')):.2f} s"
    with workerless(folder) as bench:
        for _ in range(100):
            bench.receive(PASSED)
    results = partial(_run, "results", "--json", "--data-dir", folder / "data")
    yield "`results --json`, 100 series", f"{median_seconds(results):.2f} s"
    for number in range(100):
        save(mr_series(stack(patient=number % 10)), folder / f"exams/{number // 10}/{number}")
    for path, count in (("exams/0/0", 1), ("exams/0", 10), ("exams", 100)):
        took = seconds(partial(_run, "check", folder / path))
        yield f"`check`, {count} series of 30 images", f"{took:.1f} s"


def train(folder: Path) -> Rows:
    files = clinical_files()
    took = seconds(partial(_run, "train", *files[:40], "--out", folder / "40"))
    yield "`train`, 40 series", f"{took:.0f} s"
    (folder / "many").mkdir()
    for number in range(400):
        (folder / f"many/{number}.nii.gz").write_bytes(files[number % len(files)].read_bytes())
    took = seconds(partial(_run, "train", folder / "many", "--out", folder / "400"))
    yield "`train`, 400 series", f"{took:.0f} s"


def reports(folder: Path) -> Rows:
    from mriqc_daemon.assessment.verdict import Assessor

    assessor = Assessor()
    for slices in (30, 300):
        files = sorted(save(mr_series(stack(slices)), folder / str(slices)).iterdir())
        verdict = assessor.assess(read_series(files)).verdict
        took = median_seconds(partial(_encode_report, report_header(files[0]), verdict))
        yield f"Building the report on {slices} images", f"{took * 1000:.0f} ms"


def _encode_report(header: bytes, verdict: Verdict) -> None:
    images = verdict.volumes[0].images
    identity = ReportIdentity("2.25.1", "2.25.2", 1, datetime.now().astimezone(), images=images)
    build_report(header, verdict, identity).save_as(BytesIO(), enforce_file_format=True)


def _run(*arguments: object) -> None:
    command = [Path(sys.executable).with_name("mriqc-daemon"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
