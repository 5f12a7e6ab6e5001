"""Links that the node prints. Each function returns a path, to put after the server's URL."""

import time

from sqlite_utils import Database

from mriqc_daemon.records.accounts import Account, Role
from mriqc_daemon.store import accounts, passes
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.passes import Kind

LINK_HOURS = 72


def setup_path(store: Store) -> str | None:
    """Makes the first administrator, once. None if there is one already."""
    with store.write() as db:
        if accounts.has_administrator(db):
            return None
        passes.revoke_unused(db, Kind.PASSWORD_LINK, float("inf"))
        return f"/welcome/{passes.issue(db, Kind.PASSWORD_LINK, time.time())}"


def password_path(db: Database, account: Account) -> str:
    """Lets its holder choose the account's password, once. The old password stops working."""
    accounts.set_password_hash(db, account.id, None)
    secret = passes.issue(db, Kind.PASSWORD_LINK, time.time(), account_id=account.id)
    return f"/welcome/{secret}"


def demo_path(store: Store) -> str:
    """Logs straight in as the administrator `demo`. Only for a node of simulated patients."""
    with store.write() as db:
        demo = accounts.by_name(db, "demo") or accounts.add(db, "demo", Role.ADMINISTRATOR)
        passes.revoke_unused(db, Kind.ENTRY_LINK, float("inf"))
        return f"/enter/{passes.issue(db, Kind.ENTRY_LINK, time.time(), account_id=demo.id)}"
