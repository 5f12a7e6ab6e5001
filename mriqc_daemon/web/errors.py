"""Errors as pages, and as JSON for the API."""

import logging
import sqlite3

from flask import Blueprint, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug import Response
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, ServiceUnavailable

from mriqc_daemon.records.errors import UserError

log = logging.getLogger(__name__)
pages = Blueprint("errors", __name__)

TITLES = {
    400: "That could not be done",
    401: "You are not logged in",
    403: "Not allowed",
    404: "Nothing here",
    500: "Something went wrong",
}
EXPLANATIONS = {
    401: "Log in, or give a valid API token as `Authorization: Bearer TOKEN`.",
    403: "Your account may not open this page.",
    404: "The address is wrong, or what it led to has been erased.",
    500: "The node's log has the details. Images are still received and checked.",
}


@pages.app_errorhandler(HTTPException)
def show(error: HTTPException) -> Response:
    code, message = error.code or 500, error.description
    if message == type(error).description:
        message = EXPLANATIONS.get(code, message)
    if request.path.startswith("/api/"):
        response = jsonify(error=message)
    else:
        title = TITLES.get(code, error.name)
        response = make_response(render_template("error.html", title=title, message=message))
    response.status_code = code
    response.headers.extend((k, v) for k, v in error.get_headers() if k != "Content-Type")
    return response


@pages.app_errorhandler(UserError)
def refuse(error: UserError) -> Response:
    return show(BadRequest(str(error)))


@pages.app_errorhandler(CSRFError)
def refuse_forgery(_: CSRFError) -> Response:
    return show(
        BadRequest("The form was out of date, so nothing changed. Reload it and try again.")
    )


@pages.app_errorhandler(OverflowError)
def refuse_huge_number(_: OverflowError) -> Response:
    """SQLite raises this for an ID of more than 64 bits."""
    return show(NotFound())


@pages.app_errorhandler(sqlite3.OperationalError)
def report_database(error: sqlite3.OperationalError) -> Response:
    log.error("A page could not use the database: %s", error)
    return show(ServiceUnavailable("The node cannot use its database. Its disk may be full."))
