"""The Flask application."""

from flask import Flask, Response, request

from mriqc_daemon import __version__
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.store import passes
from mriqc_daemon.web import (
    access,
    admin,
    answering,
    api,
    display,
    errors,
    images,
    learning,
    login,
    series,
    status,
    trends,
    worklist,
)
from mriqc_daemon.web.formats import FILTERS
from mriqc_daemon.web.gateway import Gateway

# In the order of the navigation.
BLUEPRINTS = (
    worklist.pages,
    learning.pages,
    trends.pages,
    admin.pages,
    status.pages,
    series.pages,
    images.pages,
    display.pages,
    api.pages,
    login.pages,
    errors.pages,
)

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(node: Node) -> Flask:
    app, settings = Flask(__name__), node.config.http
    app.extensions["node"] = node
    with node.store.read() as db:
        app.secret_key = passes.cookie_key(db)
    app.config.update(
        SESSION_COOKIE_NAME="__Host-mriqc" if settings.is_encrypted else "mriqc",
        SESSION_COOKIE_SECURE=settings.is_encrypted,
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_CHECK_DEFAULT=False,  # the guard checks, once it knows who asks
        WTF_CSRF_TIME_LIMIT=None,  # a page stays open all day
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(FILTERS)
    app.jinja_env.globals.update(menu=access.menu, version=__version__)
    answering.count_answers(app, node)
    access.csrf.init_app(app)
    app.before_request(access.guard)
    app.after_request(_secure)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    app.wsgi_app = Gateway(app.wsgi_app, settings)  # type: ignore[method-assign]
    return app


def _secure(response: Response) -> Response:
    response.headers.update(SECURITY_HEADERS)
    if request.endpoint != "static":  # control-room computers are shared
        response.headers["Cache-Control"] = "no-store"
    return response
