"""The physicist's alerts."""

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.alert import Alert, AlertKind
from mriqc_daemon.store.series import Parameters


def raise_once(db: Database, alert: Alert) -> bool:
    """False if the same one is open already."""
    return bool(
        db.execute(
            """INSERT INTO alerts
                (kind, scanner_id, subject, protocol_id, message, since, raised_at)
            VALUES (:kind, :scanner_id, :subject, :protocol_id, :message, :since, :raised_at)
            ON CONFLICT DO NOTHING""",
            vars(alert),
        ).rowcount
    )


def close(db: Database, alert_id: int, who: str, now: float) -> None:
    db.execute(
        "UPDATE alerts SET closed_at = ?, closed_by = ? WHERE id = ? AND closed_at IS NULL",
        [now, who, alert_id],
    )


def open_alerts(db: Database) -> list[Alert]:
    """The latest first."""
    return sorted(_select(db, "closed_at IS NULL"), key=lambda alert: -alert.id)


def history(db: Database, kind: AlertKind, scanner_id: int) -> list[Alert]:
    """Open or closed, the oldest first."""
    return _select(db, "kind = ? AND scanner_id = ? ORDER BY id", [kind, scanner_id])


def _select(db: Database, condition: str, parameters: Parameters = ()) -> list[Alert]:
    rows = db.query(f"SELECT * FROM alerts WHERE {condition}", parameters)
    return msgspec.convert(list(rows), list[Alert])
