"""Who viewed and changed what. Entries name a series by its row, and never a patient."""

from dataclasses import astuple, dataclass

from sqlite_utils import Database


@dataclass(frozen=True)
class Entry:
    at: float
    account: str
    address: str
    action: str
    detail: str = ""
    series_id: int | None = None


def add(db: Database, entry: Entry) -> None:
    db.execute(
        "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, (SELECT id FROM series WHERE id = ?))",
        astuple(entry),
    )


def newest(
    db: Database,
    limit: int,
    *,
    before_id: int | None = None,
    account: str | None = None,
    series_id: int | None = None,
) -> dict[int, Entry]:
    """By ID, newest first."""
    criteria = {
        "id < ?": before_id,
        "account = ? COLLATE NOCASE": account,
        "series_id = ?": series_id,
    }
    given = {sql: value for sql, value in criteria.items() if value}
    rows = db.execute(
        f"SELECT * FROM audit WHERE {' AND '.join(given) or 1} ORDER BY id DESC LIMIT ?",
        [*given.values(), limit],
    )
    return {entry_id: Entry(*values) for entry_id, *values in rows}
