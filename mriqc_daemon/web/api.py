"""The JSON API. It takes a token and never a cookie, so it needs no defence against CSRF."""

from typing import Any

import msgspec
from flask import Blueprint, Response, abort, request

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import answers, series, worklist
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.answering import give_answer, live_item
from mriqc_daemon.web.context import audit, audit_view, node, scanner_names
from mriqc_daemon.web.filters import read_filter, whole_number
from mriqc_daemon.web.formats import stamp
from mriqc_daemon.web.results import answer_record, result_record, results_csv

pages = Blueprint("api", __name__, url_prefix="/api/v1")

DEFAULT_LIMIT = 50
MAX_LIMIT = 200


class NewAnswer(msgspec.Struct, forbid_unknown_fields=True):
    choice: Choice | None
    whole_exam: bool = False
    note: str = ""


@pages.get("/scanners")
@needs(Role.RADIOGRAPHER)
def scanners() -> Response:
    with node().store.read() as db:
        names, last_images = scanner_names(db), worklist.last_images(db)
    stamps = {key: stamp(at) for key, at in last_images.items()}
    listed = [{"id": key, "name": names[key], "last_image": stamps.get(key)} for key in names]
    return _json({"scanners": listed})


@pages.get("/series")
@needs(Role.RADIOGRAPHER)
def list_series() -> Response:
    wanted, after_id = read_filter(request.args), whole_number(request.args, "after")
    limit = whole_number(request.args, "limit", MAX_LIMIT) or DEFAULT_LIMIT
    audit_view("Listed series by the API", variant=(wanted, after_id))
    with node().store.read() as db:
        ids, names = worklist.matching(db, wanted, limit + 1, after_id), scanner_names(db)
        records = [result_record(db, item, names) for item in worklist.items(db, ids[:limit])]
    return _json({"series": records, "next": ids[limit - 1] if len(ids) > limit else None})


@pages.get("/series.csv")
@needs(Role.PHYSICIST)
def export() -> Response:
    return results_csv(read_filter(request.args))


@pages.get("/series/<uid>")
@needs(Role.RADIOGRAPHER)
def one_series(uid: str) -> Response:
    record = _with_history(_id_of(uid))
    audit("Read a series by the API", series_id=record["id"])
    return _json(record)


@pages.post("/series/<uid>/answers")
@needs(Role.RADIOGRAPHER)
def answer(uid: str) -> Response:
    series_id = _id_of(uid)
    try:
        given = msgspec.json.decode(request.get_data(), type=NewAnswer)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"The body is not an answer: {error}.") from error
    give_answer(series_id, given.choice, given.whole_exam, given.note)
    return _json(_with_history(series_id), 201)


def _id_of(uid: str) -> int:
    with node().store.read() as db:
        return (series.by_uid(db, uid) or abort(404)).id


def _with_history(series_id: int) -> dict[str, Any]:
    with node().store.read() as db:
        record = result_record(db, live_item(db, series_id), scanner_names(db))
        return record | {"history": list(map(answer_record, answers.history(db, series_id)))}


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")
