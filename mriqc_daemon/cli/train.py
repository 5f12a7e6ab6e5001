"""The `train` command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mriqc_daemon.records.errors import UserError

if TYPE_CHECKING:
    from mriqc_daemon.assessment.reference import Reference
    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.pipeline.inputs import Input


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path())
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**32 - 1))
@click.option(
    "--device", default="auto", show_default=True, type=click.Choice(["auto", "cpu", "cuda"])
)
def train(paths: tuple[str, ...], out: Path, seed: int, device: str) -> None:
    """Build a baseline from 20 or more good series of one protocol.

    PATHS are DICOM or NIfTI files, or folders of them.
    """
    from mriqc_daemon.assessment.baseline import check_destination, save_baseline
    from mriqc_daemon.assessment.training import Recipe, build_baseline, require_enough
    from mriqc_daemon.assessment.verdict import Assessor
    from mriqc_daemon.cli.progress import progress_bar
    from mriqc_daemon.logs import silence_libraries
    from mriqc_daemon.pipeline.inputs import find_inputs

    if missing := [path for path in paths if not Path(path).exists()]:
        raise UserError(f"{missing[0]}: No such file or folder.")
    check_destination(out)
    silence_libraries()
    inputs = list(find_inputs(paths))
    require_enough(sum(each.instances > 0 for each in inputs))
    assessor = Assessor(device)
    with progress_bar("Reading") as show:
        references = _references(inputs, assessor, show)
    with progress_bar("Training") as show:
        baseline = build_baseline(
            references, out.resolve().name, Recipe(seed, assessor.device), show
        )
    save_baseline(baseline, out)
    profile = baseline.profile
    click.echo(f"Wrote the baseline {baseline.label} to {out}, from {profile.series} series.")
    if profile.outliers:
        click.echo(f"{profile.outliers} of them were unlike the rest and were not trained on.")
    if profile.artefact is None:
        click.echo("The images are too coarse for the artefact network; TFC and ICOCC judge them.")


def _references(
    inputs: "list[Input]", assessor: "Assessor", show: Callable[[float], None]
) -> "list[Reference]":
    from mriqc_daemon.logs import printable

    references = []
    for done, (each, patient) in enumerate(zip(inputs, _patients(inputs), strict=True), 1):
        try:
            references.append(assessor.reference(each.read(), patient))
        except UserError as error:
            series = f" (series {each.series_number})" if each.series_number else ""
            click.echo(printable(f"Left out {each.source}{series}: {error}"), err=True)
        show(done / len(inputs))
    return references


def _patients(inputs: "list[Input]") -> list[str]:
    """A key for each series' patient; its own where the header names nobody."""
    from mriqc_daemon.assessment.training import FEWEST_PATIENTS

    keys = [
        f"{each.patient.issuer}/{each.patient.id}" if each.patient.is_identified else str(position)
        for position, each in enumerate(inputs)
    ]
    if len(set(keys)) >= min(FEWEST_PATIENTS, len(keys)):
        return keys
    # Anonymisers often give everyone the same ID.
    click.echo(
        f"The headers name only {len(set(keys))} different patients, so each series is taken to be "
        "another person's. If that is not so, expect more false alarms.",
        err=True,
    )
    return [str(position) for position in range(len(inputs))]
