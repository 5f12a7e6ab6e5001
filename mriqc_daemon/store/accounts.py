"""Named accounts. They are disabled, never deleted, so that a name means one person for good."""

from typing import Any

from sqlite_utils import Database

from mriqc_daemon.records.accounts import Account, Role
from mriqc_daemon.records.errors import UserError

MAX_NAME_LENGTH = 64
SELECT = "SELECT id, name, role, disabled FROM accounts"


def add(db: Database, name: str, role: Role) -> Account:
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and name == name.strip()):
        raise UserError(f"A user name has 1 to {MAX_NAME_LENGTH} printable characters.")
    if by_name(db, name):
        raise UserError(f"There is already an account called {name}.")
    row = db.execute("INSERT INTO accounts (name, role) VALUES (?, ?) RETURNING id", [name, role])
    return Account(row.fetchone()[0], name, role, disabled=False)


def by_id(db: Database, account_id: int | None) -> Account | None:
    row = db.execute(f"{SELECT} WHERE id = ?", [account_id]).fetchone()
    return _account(row) if row else None


def by_name(db: Database, name: str) -> Account | None:
    row = db.execute(f"{SELECT} WHERE name = ?", [name]).fetchone()
    return _account(row) if row else None


def everyone(db: Database) -> list[Account]:
    return list(map(_account, db.execute(f"{SELECT} ORDER BY disabled, name")))


def has_administrator(db: Database) -> bool:
    return any(one.role is Role.ADMINISTRATOR and not one.disabled for one in everyone(db))


def change(db: Database, account: Account) -> None:
    """Keep its role and whether it is disabled. Raising undoes the transaction."""
    had_administrator = has_administrator(db)
    db.execute(
        "UPDATE accounts SET role = ?, disabled = ? WHERE id = ?",
        [account.role, account.disabled, account.id],
    )
    if had_administrator and not has_administrator(db):
        raise UserError("That would leave no administrator. Make another one first.")
    if account.disabled:
        db.execute("DELETE FROM passes WHERE account_id = ?", [account.id])


def password_hash(db: Database, name: str) -> str | None:
    query = "SELECT password_hash FROM accounts WHERE name = ? AND NOT disabled"
    row = db.execute(query, [name]).fetchone()
    return row[0] if row else None


def set_password_hash(db: Database, account_id: int, hashed: str | None) -> None:
    """This ends the account's logins and voids its links."""
    db.execute("UPDATE accounts SET password_hash = ? WHERE id = ?", [hashed, account_id])
    db.execute("DELETE FROM passes WHERE account_id = ? AND kind != 'token'", [account_id])


def _account(row: Any) -> Account:
    return Account(row[0], row[1], Role(row[2]), bool(row[3]))
