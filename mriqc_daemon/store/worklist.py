"""Live series as radiographers look for them. Everything here is newest first."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.answers import Answer
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.verdict import Finding, Stack, Status
from mriqc_daemon.store import answers
from mriqc_daemon.store.series import COLUMNS, TABLES, by_id, from_row

EXAM = "iif(study_uid = '', id, study_uid || ' ' || patient_id)"
NEWEST_FIRST = "ORDER BY first_image_at DESC, id DESC"
LATEST = """SELECT id, first_image_at, last_image_at, study_date FROM series
    WHERE origin = 'live' AND scanner_id = {scanner} ORDER BY first_image_at DESC LIMIT 60"""
SEARCHED = ("patient_name", "patient_id", "accession_number")
MAX_SEARCH_WORDS = 6


class Show(StrEnum):
    UNANSWERED = "unanswered"
    FLAGGED = "flagged"
    PASSED = "passed"
    NOT_CHECKED = "not_checked"
    ARRIVING = "arriving"


SHOW = {
    Show.UNANSWERED: """status = 'flagged'
        AND NOT EXISTS (SELECT 1 FROM current_answers WHERE series_id = series.id)""",
    Show.FLAGGED: "status = 'flagged'",
    Show.PASSED: "status = 'passed'",
    Show.NOT_CHECKED: "status IN ('not_checked', 'failed')",
    Show.ARRIVING: "+id IN (SELECT id FROM series WHERE NOT final)",
}


@dataclass(frozen=True)
class Filter:
    scanner_id: int | None = None
    show: Show | None = None
    since: float | None = None
    until: float | None = None
    text: str = ""
    """Each word must be in the patient's name, their ID or the accession number."""


@dataclass(frozen=True)
class Item:
    series: Series
    acquisition: Acquisition
    findings: tuple[Finding, ...]
    stacks: tuple[Stack, ...]
    """Only where there are findings."""
    judged_at: float | None
    outdated: bool
    """Images have come since the verdict, or are known to be still to come."""
    answer: Answer | None
    repeat_of: str | None
    """The series number of the first try."""
    repeated_as: str | None
    """For a first try, the series number of the latest."""


@dataclass(frozen=True)
class Arrival:
    id: int
    at: float
    last_image_at: float
    study_date: str
    acquired_at: datetime | None


def exams(db: Database, wanted: Filter) -> Iterator[tuple[str, int]]:
    """Each exam with a matching series: its key, and the ID of its latest such series."""
    where, values = _where(wanted)
    seen = set()
    rows = db.execute(
        f"SELECT {EXAM}, id FROM series INDEXED BY series_worklist WHERE {where} {NEWEST_FIRST}",
        values,
    )
    for key, series_id in rows:
        if key not in seen:
            seen.add(key)
            yield key, series_id


def exam_key(db: Database, series_id: int) -> str:
    key: str = db.execute(f"SELECT {EXAM} FROM series WHERE id = ?", [series_id]).fetchone()[0]
    return key


def of_exam(db: Database, series_id: int, show: Show | None = None) -> list[int]:
    """The series in the same exam as this one, those that are flagged first."""
    rows = db.execute(
        f"""SELECT id FROM series WHERE +origin = 'live' AND {SHOW[show] if show else 1} AND id IN (
            SELECT :id UNION SELECT sister.id FROM series JOIN series AS sister
                ON sister.study_uid = series.study_uid AND +sister.patient_id = series.patient_id
            WHERE series.id = :id AND series.study_uid != '')
        ORDER BY status IS NOT 'flagged', id DESC""",
        {"id": series_id},
    )
    return [key for (key,) in rows]


def matching(db: Database, wanted: Filter, limit: int, after_id: int | None = None) -> list[int]:
    """`after_id` is the last of the page before."""
    where, values = _where(wanted)
    if after_id:
        if (last := by_id(db, after_id)) is None:
            raise UserError("The series at which this page starts has been erased. Start again.")
        where += " AND (first_image_at, id) < (?, ?)"
        values += [last.first_image_at, last.id]
    rows = db.execute(
        f"SELECT id FROM series INDEXED BY series_worklist WHERE {where} {NEWEST_FIRST} LIMIT ?",
        [*values, limit],
    )
    return [key for (key,) in rows]


def items(db: Database, series_ids: Iterable[int]) -> list[Item]:
    """In the order given, without those that are not live."""
    series_ids = list(series_ids)
    rows = db.query(
        f"""SELECT {COLUMNS}, acquisition, judged_at,
            iif(status = 'flagged', json_extract(verdict, '$.findings', '$.stacks'), '[[],[]]')
                AS found,
            (SELECT number FROM repeats JOIN series AS first ON first.id = first_id
                WHERE repeats.series_id = series.id) AS repeat_of,
            (SELECT number FROM repeats JOIN series AS later ON later.id = repeats.series_id
                WHERE first_id = series.id ORDER BY later.id DESC LIMIT 1) AS repeated_as
        FROM {TABLES} LEFT JOIN judgements ON judgements.series_id = series.id
        WHERE series.id IN (SELECT value FROM json_each(?)) AND +origin = 'live'""",
        [json.dumps(series_ids)],
    )
    given = answers.current(db, series_ids)
    found = {row["id"]: _item(row, given.get(row["id"])) for row in rows}
    return [found[key] for key in series_ids if key in found]


def arrivals(db: Database, scanner_id: int) -> list[Arrival]:
    """A scanner's latest series."""
    rows = db.query(
        f"""SELECT id, first_image_at AS at, last_image_at, study_date,
            json_extract(acquisition, '$.acquired_at') AS acquired_at
        FROM ({LATEST.format(scanner="?")}) LEFT JOIN judgements ON series_id = id
        {NEWEST_FIRST}""",
        [scanner_id],
    )
    return msgspec.convert(list(rows), list[Arrival])


def last_images(db: Database) -> dict[int, float]:
    """When the last live image came, by the ID of each scanner that has sent one."""
    latest = LATEST.format(scanner="scanners.id")
    rows = db.execute(f"SELECT id, (SELECT max(last_image_at) FROM ({latest})) FROM scanners")
    return {scanner_id: at for scanner_id, at in rows if at is not None}


def count_failed(db: Database) -> int:
    """Those that can be tried again, live or not."""
    sql = "SELECT count(*) FROM series WHERE NOT purged AND final AND status = 'failed'"
    return int(db.execute(sql).fetchone()[0])


def news(db: Database) -> object:
    """Changes with each new series, verdict and answer, and costs next to nothing."""
    return db.execute(
        """SELECT (SELECT max(id) FROM series), (SELECT max(id) FROM answers),
            (SELECT group_concat(id || ' ' || ifnull(judged_at, ''))
                FROM series INDEXED BY series_open LEFT JOIN judgements ON series_id = id
                WHERE NOT final)"""
    ).fetchone()


def _where(wanted: Filter) -> tuple[str, list[object]]:
    criteria = {
        "scanner_id = ?": wanted.scanner_id,
        "first_image_at >= ?": wanted.since,
        "first_image_at < ?": wanted.until,
    }
    clauses = ["origin = 'live'", *(sql for sql, value in criteria.items() if value is not None)]
    values: list[object] = [value for value in criteria.values() if value is not None]
    for word in re.findall(r"[^\s,^\0]+", wanted.text)[:MAX_SEARCH_WORDS]:
        # LIKE is quick, but folds the case of ASCII alone; GLOB then checks the few that are left.
        rough = "".join(c if c.isascii() or c.lower() == c.upper() else "_" for c in word)
        exact = "".join(map(_either_case, word))
        clauses.append(f"({' OR '.join(f'{c} LIKE ? AND {c} GLOB ?' for c in SEARCHED)})")
        values += [f"%{rough}%", f"*{exact}*"] * len(SEARCHED)
    if wanted.show:
        clauses.append(SHOW[wanted.show])
    return " AND ".join(clauses), values


def _either_case(character: str) -> str:
    forms = (form for form in (character, character.lower(), character.upper()) if len(form) == 1)
    return f"[{''.join(dict.fromkeys(forms))}]"


def _item(row: dict[str, Any], answer: Answer | None) -> Item:
    findings, stacks = msgspec.json.decode(
        row["found"], type=tuple[tuple[Finding, ...], tuple[Stack, ...]]
    )
    # "Not checked" is withheld only to learn from the whole series, and never reads as good.
    is_cut_short = bool(row["withheld"]) and row["status"] != Status.NOT_CHECKED
    return Item(
        series=from_row(row),
        acquisition=msgspec.json.decode(row["acquisition"] or "{}", type=Acquisition),
        findings=findings,
        stacks=stacks,
        judged_at=row["judged_at"],
        outdated=row["due_at"] is not None or is_cut_short,
        answer=answer,
        repeat_of=row["repeat_of"],
        repeated_as=row["repeated_as"],
    )
