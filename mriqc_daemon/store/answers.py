"""Radiographers' answers. The view `current_answers` says which one holds for each series."""

import json
from collections.abc import Iterable
from typing import Any

from sqlite_utils import Database

from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.records.report import Review
from mriqc_daemon.store import reports

FIELDS = "choice, account, answered_at, whole_exam, note"


def record(db: Database, answer: Answer) -> None:
    """On a series that has a verdict. Reports on it and on its exam follow by themselves."""
    db.execute("UPDATE answers SET standing = 0 WHERE series_id = ?", [answer.series_id])
    db.execute(
        """INSERT INTO answers
        SELECT NULL, id, :choice, :account, :answered_at, :whole_exam, iif(anonymous, '', :note),
            study_uid, json_extract(verdict, '$.findings'), :choice IS NOT NULL
        FROM series JOIN judgements ON series_id = id WHERE id = :series_id""",
        vars(answer),
    )
    changes = db.execute(
        """SELECT id, (SELECT review FROM current_answers WHERE series_id = series.id) AS due
        FROM series WHERE origin = 'live' AND due IS NOT review AND (id = :series_id OR study_uid =
            (SELECT nullif(study_uid, '') FROM series WHERE id = :series_id))""",
        {"series_id": answer.series_id},
    ).fetchall()
    for series_id, review in changes:
        reports.set_review(db, series_id, Review(review) if review else None)


def current(db: Database, series_ids: Iterable[int]) -> dict[int, Answer]:
    """For those that have one. An answer that covers the exam names another series."""
    rows = db.execute(
        f"""SELECT series_id, given_on, {FIELDS} FROM current_answers
        WHERE series_id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(series_ids))],
    )
    return {series_id: _answer(*values) for series_id, *values in rows}


def history(db: Database, series_id: int) -> list[Answer]:
    """Newest first."""
    query = f"SELECT series_id, {FIELDS} FROM answers WHERE series_id = ? ORDER BY id DESC"
    return [_answer(*row) for row in db.execute(query, [series_id])]


def _answer(series_id: int, choice: Any, account: str, at: float, exam: int, note: str) -> Answer:
    return Answer(series_id, choice and Choice(choice), account, at, bool(exam), note)
