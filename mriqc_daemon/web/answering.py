"""Taking an answer, from a page or from the API."""

import time
from hashlib import sha256

from flask import Flask, abort, current_app
from sqlite_utils import Database

from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.records.answers import MAX_NOTE_LENGTH, Answer, Choice
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import Status
from mriqc_daemon.store import answers, repeats, worklist
from mriqc_daemon.store.worklist import Item
from mriqc_daemon.web.context import account, audit, node


def count_answers(app: Flask, running: Node) -> None:
    app.extensions["answers"] = running.meters.counter(
        "answers", "Answers given, corrections included.", "scanner", "status", "answer"
    )


def live_item(db: Database, series_id: int) -> Item:
    return next(iter(worklist.items(db, [series_id])), None) or abort(404)


def choices_for(item: Item) -> list[Choice]:
    if item.series.status is None:
        return []
    if item.series.status is Status.FLAGGED:
        return [choice for choice in Choice if choice is not Choice.BAD]
    return [Choice.BAD, Choice.REPEATED, Choice.CANNOT_DO_BETTER, Choice.KNOWN_IMPLANT]


def findings_digest(item: Item) -> str:
    return sha256(repr(item.findings).encode()).hexdigest()[:16]


def give_answer(
    series_id: int, choice: Choice | None, whole_exam: bool, note: str, seen: str | None = None
) -> Item:
    """`seen` is the `findings_digest` of what the person was shown."""
    note = " ".join(note.split())
    if len(note) > MAX_NOTE_LENGTH:
        raise UserError(f"A note has at most {MAX_NOTE_LENGTH} characters.")
    if whole_exam and not (choice and choice.can_cover_exam):
        raise UserError("Only “Cannot do better” and “Known implant” can cover the whole exam.")
    answer = Answer(series_id, choice, account().name, time.time(), whole_exam, note)
    with node().store.write() as db:
        item = live_item(db, series_id)
        _check(item, choice, seen)
        answers.record(db, answer)
        repeats.link(db, series_id)
        detail = (choice.label if choice else "Withdrawn") + ", for the whole exam" * whole_exam
        audit("Answered", detail, series_id=series_id, db=db)
    node().reporter.loop.wake()
    before = item.answer if item.answer and item.answer.series_id == series_id else None
    if choice and not (before and before.choice is choice):  # not for a note alone
        scanner = node().meters.scanner_label(item.series.scanner)
        current_app.extensions["answers"].labels(scanner, item.series.status, choice).inc()
    return item


def _check(item: Item, choice: Choice | None, seen: str | None) -> None:
    if item.series.status is None:
        raise UserError("The series has no verdict yet.")
    if choice is None and not (item.answer and item.answer.series_id == item.series.id):
        raise UserError("The series has no answer of its own to withdraw.")
    if choice is Choice.NOTHING_WRONG and seen not in (None, findings_digest(item)):
        raise UserError("More images came and the findings changed. Look again before you answer.")
    if choice and choice not in choices_for(item):
        status = item.series.status.replace("_", " ")
        raise UserError(f"“{choice.label}” is no answer to a series that is {status}.")
