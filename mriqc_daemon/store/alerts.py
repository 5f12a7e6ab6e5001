"""The physicist's open alerts. The audit log says who closed one."""

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.alert import Alert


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


def close(db: Database, alert_id: int) -> None:
    db.execute("DELETE FROM alerts WHERE id = ?", [alert_id])


def open_alerts(db: Database) -> list[Alert]:
    """The latest first."""
    return msgspec.convert(list(db.query("SELECT * FROM alerts ORDER BY id DESC")), list[Alert])
