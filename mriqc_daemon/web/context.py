"""What every page can reach: the node, the person asking, and the audit log."""

import time

from flask import current_app, g, request
from sqlite_utils import Database

from mriqc_daemon.config.scanners import scanner_name
from mriqc_daemon.pipeline.node import Node
from mriqc_daemon.records.accounts import Account
from mriqc_daemon.store import audit as audit_log
from mriqc_daemon.store import series

AUDIT_AGAIN_S = 3600
MAX_REMEMBERED_VIEWS = 10_000


def node() -> Node:
    running: Node = current_app.extensions["node"]
    return running


def account() -> Account:
    """Only in a view that `needs` a role."""
    asking: Account = g.account
    return asking


def scanner_names(db: Database) -> dict[int, str]:
    named = node().config.scanners
    return {key: scanner_name(scanner, named) for key, (scanner, _) in series.scanners(db).items()}


def audit(
    action: str, detail: str = "", *, series_id: int | None = None, db: Database | None = None
) -> None:
    """Log a view or a change. No text here may name a patient.

    Within `store.write()`, pass its `db`: the change and its entry are then kept together.
    """
    if db is None:
        with node().store.write() as own:
            return audit(action, detail, series_id=series_id, db=own)
    name = g.account.name if g.get("account") else ""
    entry = audit_log.Entry(time.time(), name, request.remote_addr or "", action, detail, series_id)
    return audit_log.add(db, entry)


def audit_view(
    action: str,
    detail: str = "",
    *,
    series_id: int | None = None,
    variant: object = None,
    always: bool = False,
) -> None:
    """As `audit`, but once an hour for a view that is polled. `variant` is not logged.

    The page that polls passes `always`, so that each opening is one entry.
    """
    seen: dict[int, float] = current_app.extensions.setdefault("audited_views", {})
    key = hash((account().id, request.remote_addr, action, detail, series_id, variant))
    if always or time.time() - seen.get(key, 0) > AUDIT_AGAIN_S:
        audit(action, detail, series_id=series_id)
        if len(seen) > MAX_REMEMBERED_VIEWS:
            seen.clear()
        seen[key] = time.time()
