import sys
from pathlib import Path

import click

from mriqc_daemon.cli.options import config_option, json_option


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--baseline", "folder", type=Path, metavar="DIR", help="A baseline made by `train`.")
@config_option
@json_option
def check(
    paths: tuple[str, ...], folder: Path | None, config_file: Path | None, as_json: bool
) -> None:
    """Score DICOM files and folders, and NIfTI files, with no node.

    Exits 0 if none is flagged, 1 if some are, and 2 if an input could not be used.
    """
    from rich.console import Console
    from rich.progress import Progress

    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.cli.printing import print_json, print_verdict
    from mriqc_daemon.config import load_config
    from mriqc_daemon.logs import printable, silence_libraries
    from mriqc_daemon.pipeline.inputs import find_inputs
    from mriqc_daemon.pipeline.judge import judge_input
    from mriqc_daemon.records.series import series_record
    from mriqc_daemon.records.verdict import Status, Verdict

    silence_libraries()
    config = load_config(config_file)
    assessor = Assessor(config.worker.device, config.scoring.false_alarm_rate)
    baseline = assessor.load_baseline(folder) if folder else None
    statuses = set()
    # On a terminal the verdicts themselves show progress.
    hidden = sys.stdout.isatty() or not sys.stderr.isatty()
    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, disable=hidden
    ) as progress:
        for found in progress.track(list(find_inputs(paths)), description="Checking"):
            try:
                verdict = judge_input(assessor, found, baseline)
            except Exception as error:  # noqa: BLE001
                # Python would exit with 1, which means "flagged". The message may quote a header.
                verdict = Verdict(Status.FAILED, f"Checking it raised {type(error).__name__}.")
            statuses.add(verdict.status)
            if as_json:
                record = series_record(
                    found.series_instance_uid,
                    found.source.encode(errors="backslashreplace").decode(),
                    found.instances,
                    verdict,
                    final=True,
                    series_number=found.series_number,
                    series_description=found.series_description,
                )
                print_json(record)
                if verdict.status is Status.FAILED:
                    click.echo(printable(f"Error: {found.source}: {verdict.reason}"), err=True)
            else:
                number = f"#{found.series_number}" if found.series_number else ""
                what = " ".join(filter(None, (found.source, number, found.series_description)))
                print_verdict(what, verdict)
    sys.exit(2 if Status.FAILED in statuses else int(Status.FLAGGED in statuses))
