"""Series records for people and for scripts."""

from typing import Any

import click
import msgspec

from mriqc_daemon.logs import printable
from mriqc_daemon.records.verdict import Status, Verdict
from mriqc_daemon.records.wording import describe

COLOURS = {Status.PASSED: "green", Status.FLAGGED: "yellow", Status.FAILED: "red"}


def print_json(record: dict[str, Any]) -> None:
    click.echo(msgspec.json.encode(record))


def print_verdict(what: str, verdict: Verdict | None, *, final: bool = True) -> None:
    if verdict is None:
        click.echo(f"{'arriving':<12} {printable(what)}")
        return
    status = click.style(f"{verdict.status:<12}", COLOURS.get(verdict.status))
    detail = " ".join(map(describe, verdict.findings)) or verdict.reason or "No fault found."
    if verdict.score is not None and verdict.threshold is not None:
        detail += f" Score {verdict.score:.1f}, threshold {verdict.threshold:.1f}."
    so_far = "" if final else " (so far)"
    click.echo(f"{status} {printable(what)}{so_far}: {printable(detail)}")
