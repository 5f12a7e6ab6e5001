"""The worklist."""

from flask import Blueprint, render_template

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.web.access import needs

pages = Blueprint("worklist", __name__)


@pages.get("/")
@needs(Role.RADIOGRAPHER, menu="Worklist")
def page() -> str:
    return render_template("base.html")
