"""An acceptance report in words, laid out the same for one version or for several side by side."""

from collections.abc import Callable, Sequence
from datetime import date

from mriqc_daemon.records.baseline import PLAIN, SEVERITIES, Acceptance, Rate, Version
from mriqc_daemon.records.wording import NAMES

NOTHING = "–"


def with_interval(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate}, 95% interval {low:.0%} to {high:.0%}" if rate.of else NOTHING


def comparison(versions: Sequence[Version]) -> dict[str, list[str]]:
    """A row for each figure, with a cell for each version."""

    def reported(figure: Callable[[Acceptance], object]) -> list[str]:
        return [str((v.acceptance and figure(v.acceptance)) or NOTHING) for v in versions]

    return {
        "Named in results": [version.label or NOTHING for version in versions],
        "Made": [str(date.fromtimestamp(version.created_at)) for version in versions],
        "Last went live": [_went_live(version) for version in versions],
        "Software": [", ".join(version.scope.software) or NOTHING for version in versions],
        "References": reported(lambda a: f"{a.series} series of {a.patients} patients"),
        "Outliers among them": reported(lambda a: str(a.outliers)),
        "Median SNR": reported(lambda a: a.snr and f"{a.snr:.1f}"),
        "Flagged by the earliest baseline": reported(
            lambda a: a.original_flags.of and a.original_flags
        ),
        "Held-out patients flagged": reported(lambda a: a.held_out_flags),
        "Of those, taken to be bad": reported(lambda a: str(a.excused)),
        "False alarms in the rest": reported(lambda a: with_interval(a.false_alarms)),
        "Plain faults found": reported(lambda a: with_interval(a.found(PLAIN))),
    }


def detection(acceptance: Acceptance) -> dict[str, list[Rate]]:
    """A row for each fault, with a cell for each of SEVERITIES."""
    found = {(trial.kind, trial.severity): trial.found for trial in acceptance.trials}
    rows = {NAMES[kind]: [found[kind, severity] for severity in SEVERITIES] for kind, _ in found}
    return rows | {"All": [acceptance.found(severity) for severity in SEVERITIES]}


def remarks(version: Version) -> list[str]:
    """What to weigh before approving it."""
    if version.acceptance is None:
        untested = "It is untested here: this protocol had no references when it was imported."
        return [version.problem or untested] if version.problem or version.label else []
    found = [*version.acceptance.shortcomings, *version.acceptance.warnings]
    return [version.problem, *found] if version.problem else found


def _went_live(version: Version) -> str:
    if version.live_at is None:
        return NOTHING
    how = f"approved by {version.approved_by}" if version.approved_by else "by itself"
    return f"{date.fromtimestamp(version.live_at)}, {how}"
