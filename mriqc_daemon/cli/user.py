from pathlib import Path

import click

from mriqc_daemon.cli.options import opened_store, store_options
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.errors import UserError


@click.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice([role.value for role in Role]),
    help="Needed for a new account; changes the role of an existing one.",
)
@store_options
def user(name: str, role: str | None, config_file: Path | None, data_dir: Path | None) -> None:
    """Add an account, or get back into one: prints a link to choose its password.

    An existing account is enabled, and its old password and logins stop working.
    """
    import time

    from mriqc_daemon.config import load_config
    from mriqc_daemon.records.accounts import Account
    from mriqc_daemon.store import accounts, audit
    from mriqc_daemon.web.links import LINK_HOURS, password_path

    url = load_config(config_file).http.url
    with opened_store(config_file, data_dir) as store, store.write() as db:
        if known := accounts.by_name(db, name):
            account = Account(known.id, known.name, Role(role or known.role), disabled=False)
            accounts.change(db, account)
        elif role:
            account = accounts.add(db, name, Role(role))
        else:
            raise UserError(f"There is no account called {name}. Give --role to add one.")
        path = password_path(db, account)
        action = "Reset a password" if known else "Added an account"
        detail = f"{account.name}, {account.role}"
        audit.add(db, audit.Entry(time.time(), "", "command line", action, detail))
    where = "this link" if url else "this path at the node's address"
    click.echo(f"Open {where} within {LINK_HOURS} hours to choose the password:", err=True)
    click.echo(str(url or "").rstrip("/") + path)
