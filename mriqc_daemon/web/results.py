"""Results as CSV and as JSON."""

from collections.abc import Iterator
from typing import Any

from flask import Response
from sqlite_utils import Database

from mriqc_daemon.records.answers import Answer
from mriqc_daemon.records.series import series_record
from mriqc_daemon.records.wording import describe
from mriqc_daemon.store import series, worklist
from mriqc_daemon.store.worklist import Filter, Item
from mriqc_daemon.web.context import audit, node, scanner_names
from mriqc_daemon.web.export import csv_download
from mriqc_daemon.web.formats import stamp

BATCH = 200
CSV_COLUMNS = (
    *("received", "scanner", "patient_name", "patient_id", "accession_number", "series_number"),
    *("series_description", "series_instance_uid", "status", "final", "reason", "findings"),
    *("score", "threshold", "baseline", "repeat_of", "answer", "answered_by", "note"),
)


def result_record(db: Database, item: Item, scanners: dict[int, str]) -> dict[str, Any]:
    """What `results --json` prints, and who the series belongs to."""
    one, judgement = item.series, series.judgement(db, item.series.id)
    return series_record(
        one.uid,
        one.source,
        one.instances,
        judgement.verdict if judgement else None,
        final=one.final,
        id=one.id,
        received=stamp(one.first_image_at),
        scanner=scanners[one.scanner_id],
        patient_name=one.patient.name,
        patient_id=one.patient.id,
        accession_number=one.study.accession_number,
        study_instance_uid=one.study.uid,
        series_number=one.number,
        series_description=one.description,
        notes=judgement.notes if judgement else (),
        repeat_of=item.repeat_of,
        answer=item.answer and answer_record(item.answer),
    )


def answer_record(answer: Answer) -> dict[str, Any]:
    return {
        "choice": answer.choice,
        "whole_exam": answer.whole_exam,
        "note": answer.note,
        "by": answer.account,
        "at": stamp(answer.answered_at),
    }


def results_csv(wanted: Filter) -> Response:
    audit("Exported results")
    rows = ([record[column] for column in CSV_COLUMNS] for record in _flat_records(wanted))
    return csv_download("results", CSV_COLUMNS, rows)


def _flat_records(wanted: Filter) -> Iterator[dict[str, Any]]:
    """Read in batches: a slow download must not hold the database."""
    after_id = None
    while True:
        with node().store.read() as db:
            ids, scanners = worklist.matching(db, wanted, BATCH, after_id), scanner_names(db)
            records = [result_record(db, item, scanners) for item in worklist.items(db, ids)]
        if not ids:
            return
        after_id = ids[-1]
        for record in records:
            answer = record["answer"] or {}
            yield record | {
                "final": "yes" if record["final"] else "no",
                "findings": " ".join(map(describe, record["findings"])),
                "answer": answer.get("choice"),
                "answered_by": answer.get("by"),
                "note": answer.get("note"),
            }
