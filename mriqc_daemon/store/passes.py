"""The secrets that let someone in. Each is shown once; the store keeps only its digest."""

import secrets
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from sqlite_utils import Database

SELECT = "SELECT id, label, account_id, scanner_id, created_at, used_at FROM passes"


class Kind(StrEnum):
    LOGIN = "login"
    TOKEN = "token"
    DISPLAY = "display"
    PASSWORD_LINK = "password_link"
    """Chooses an account's password or, with no account, makes the first administrator."""
    ENTRY_LINK = "entry_link"
    """Logs straight in."""


@dataclass(frozen=True)
class Pass:
    id: int
    label: str
    account_id: int | None
    scanner_id: int | None
    created_at: float
    used_at: float


def issue(
    db: Database,
    kind: Kind,
    now: float,
    *,
    account_id: int | None = None,
    scanner_id: int | None = None,
    label: str = "",
) -> str:
    secret = secrets.token_urlsafe(32)
    db.execute(
        "INSERT INTO passes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        [kind, _digest(secret), label, account_id, scanner_id, now, now],
    )
    return secret


def find(db: Database, kind: Kind, secret: str) -> Pass | None:
    row = db.execute(f"{SELECT} WHERE kind = ? AND digest = ?", [kind, _digest(secret)]).fetchone()
    return Pass(*row) if row else None


def of_kind(db: Database, kind: Kind) -> list[Pass]:
    return [Pass(*row) for row in db.execute(f"{SELECT} WHERE kind = ? ORDER BY id", [kind])]


def touch(db: Database, pass_id: int, now: float) -> None:
    db.execute("UPDATE passes SET used_at = ? WHERE id = ?", [now, pass_id])


def revoke(db: Database, pass_id: int) -> bool:
    """False if it was gone already."""
    return db.execute("DELETE FROM passes WHERE id = ?", [pass_id]).rowcount > 0


def revoke_unused(db: Database, kind: Kind, since: float) -> None:
    db.execute("DELETE FROM passes WHERE kind = ? AND used_at < ?", [kind, since])


def cookie_key(db: Database) -> bytes:
    """It lasts, so that a restart logs nobody out."""
    return bytes(db.execute("SELECT key FROM cookie_key").fetchone()[0])


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
