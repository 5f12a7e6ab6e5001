"""The administrator's page: what `doctor` checks, the outbox, and trouble with senders."""

import time

from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from mriqc_daemon.pipeline import checkup
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import outbox, scoring, worklist
from mriqc_daemon.web.access import needs
from mriqc_daemon.web.context import audit, node
from mriqc_daemon.web.formats import count
from mriqc_daemon.web.states import LATE_S

pages = Blueprint("status", __name__)


@pages.route("/status", methods=["GET", "POST"])
@needs(Role.ADMINISTRATOR, menu="Status")
def page() -> str:
    """A POST also sends C-ECHO to each destination, which can take some seconds."""
    running, now = node(), time.time()
    config, device = running.config, running.scorer.device
    checks = [
        checkup.Check("Models", f"run on {device}")
        if device
        else checkup.Check("Models", "no worker is ready", "If this lasts, read the node's log."),
        *checkup.check_senders(config),
        checkup.check_disk(config),
        checkup.check_database(config),
        *checkup.check_certificates(config),
        *(checkup.check_destinations(config) if request.method == "POST" else ()),
    ]
    with running.store.read() as db:
        return render_template(
            "status.html",
            checks=checks,
            backlog=scoring.backlog(db, now),
            late_s=LATE_S,
            failed=worklist.count_failed(db),
            couriers=running.couriers,
            owed=outbox.backlogs(db),
            troubled=outbox.troubled(db),
            incidents=running.intake.incidents.recent(),
        )


@pages.post("/status/retry")
@needs(Role.ADMINISTRATOR)
def retry() -> Response:
    with node().store.write() as db:
        failed = scoring.retry_failed(db, None, time.time())
        undeliverable = outbox.retry_undeliverable(db, None, time.time())
        audit("Retried failed series and undeliverable reports", db=db)
    flash(f"Queued again: {failed} series and {count(undeliverable, 'report')}.")
    return redirect(url_for(".page"))
