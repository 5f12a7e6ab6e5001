"""The `evaluate` command."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mriqc_daemon.cli.options import config_option
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Status, Verdict

if TYPE_CHECKING:
    from mriqc_daemon.assessment.baseline import Baseline
    from mriqc_daemon.assessment.evaluation.figures import Figures
    from mriqc_daemon.assessment.verdict import Assessor


@click.command()
@click.argument("index", type=Path)
@click.option("--baseline", "folder", type=Path, metavar="DIR", help="A baseline made by `train`.")
@click.option(
    "--out",
    type=Path,
    metavar="DIR",
    default="evaluation",
    show_default=True,
    help="Where the plots and each scan's score go.",
)
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
def evaluate(
    index: Path, folder: Path | None, out: Path, config_file: Path | None, as_json: bool
) -> None:
    """Measure accuracy on your own labelled scans.

    INDEX is a CSV file with the columns file (a NIfTI file or one series' DICOM folder), label
    (good or bad) and, if you like, site. Exits 2 if a scan could not be read.
    """
    from mriqc_daemon.assessment.evaluation.index import read_index

    entries = read_index(index)

    from mriqc_daemon.assessment.evaluation.study import Case, Study
    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.cli.progress import progress_bar
    from mriqc_daemon.config import load_config
    from mriqc_daemon.logs import printable, silence_libraries

    silence_libraries()
    config = load_config(config_file)
    assessor = Assessor(config.worker.device, config.scoring.false_alarm_rate)
    baseline = assessor.load_baseline(folder) if folder else None
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {out}: {error.strerror}.") from error
    cases = []
    with progress_bar("Scoring") as show:
        for entry in entries:
            cases.append(Case(entry, _verdict(entry.path, assessor, baseline)))
            show(len(cases) / len(entries))
    study = Study(cases)
    unscored = {c.entry.file: c.verdict.reason or "It is incomplete." for c in study.unscored}
    for file, reason in unscored.items():
        click.echo(printable(f"Not scored: {file}: {reason}"), err=True)
    if len(unscored) == len(cases):
        raise UserError("None of the scans could be scored.")
    study.write(out)
    figures = study.figures()
    if as_json:
        click.echo(json.dumps({**asdict(figures), "unscored": unscored}))
    else:
        _print(figures, len(unscored))
        click.echo(f"The plots and each scan's score are in {out}.")
    if any(case.verdict.status is Status.FAILED for case in cases):
        sys.exit(2)


def _verdict(path: Path, assessor: "Assessor", baseline: "Baseline | None") -> Verdict:
    from mriqc_daemon.pipeline.inputs import find_inputs
    from mriqc_daemon.pipeline.judge import judge_input

    found = list(find_inputs([path]))
    if len(found) > 1:
        return Verdict(Status.FAILED, f"It holds {len(found)} series, and a label is for one.")
    return judge_input(assessor, found[0], baseline)


def _print(figures: "Figures", unscored: int) -> None:
    left_out = f" {unscored} more had no score and are in no figure." if unscored else ""
    click.echo(f"Scored {figures.good} good and {figures.bad} bad scans.{left_out}")
    for name, estimate, spec in (
        ("AUC", figures.auc, ".3f"),
        ("AUC within a site", figures.auc_within_site, ".3f"),
        ("AUPR-NP (good as positive)", figures.aupr_np, ".3f"),
        ("AUPR-AP (bad as positive)", figures.aupr_ap, ".3f"),
        ("Bad scans flagged", figures.detection_rate, ".1%"),
        ("Good scans flagged", figures.false_alarm_rate, ".1%"),
    ):
        click.echo(f"{name:<28}{format(estimate, spec) if estimate else 'not available'}")
    click.echo("In brackets are 95% intervals.")
