"""Where series departed from their protocol's usual settings."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.trends import Deviation
from mriqc_daemon.store import protocols


@dataclass(frozen=True)
class Noted:
    series_id: int
    series_instance_uid: str
    is_live: bool
    scanner_id: int
    protocol: str
    """Its title."""
    acquired_at: float
    deviation: Deviation


def neighbours(
    db: Database, protocol_id: int, series_id: int, moment: float, count: int
) -> list[Acquisition]:
    """How the protocol's other series were acquired: `count` before `moment`, and as many after."""
    side = """SELECT acquisition FROM (SELECT series_id FROM protocol_series
        WHERE protocol_id = :protocol AND series_id != :series AND {} LIMIT :count)
        JOIN judgements USING (series_id)"""
    before = side.format("taken_at <= :moment ORDER BY taken_at DESC")
    after = side.format("taken_at > :moment ORDER BY taken_at")
    rows = db.execute(
        f"{before} UNION ALL {after}",
        {"protocol": protocol_id, "series": series_id, "moment": moment, "count": count},
    )
    return [msgspec.json.decode(text, type=Acquisition) for (text,) in rows]


def replace(db: Database, series_id: int, acquired_at: float, found: Sequence[Deviation]) -> None:
    db.execute("DELETE FROM deviations WHERE series_id = ?", [series_id])
    db.conn.executemany(
        "INSERT INTO deviations VALUES (?, ?, ?, ?, ?)",
        [(series_id, acquired_at, *astuple(deviation)) for deviation in found],
    )


def since(db: Database, moment: float) -> list[Noted]:
    """The latest first."""
    rows = db.execute(
        """SELECT series.id, uid, origin = 'live', scanner_id, protocol_id, acquired_at,
            parameter, value, usual
        FROM deviations JOIN series ON series.id = deviations.series_id
        JOIN protocol_series USING (series_id)
        WHERE acquired_at >= ? ORDER BY acquired_at DESC""",
        [moment],
    )
    titles = {protocol.id: protocol.title for protocol in protocols.every(db)}
    return [
        Noted(
            series_id, uid, bool(live), scanner_id, titles[protocol_id], at, Deviation(*deviation)
        )
        for series_id, uid, live, scanner_id, protocol_id, at, *deviation in rows
    ]


def counts(db: Database, moment: float) -> list[tuple[int, str, int]]:
    """Since then, by scanner and parameter."""
    return db.execute(
        """SELECT scanner_id, parameter, count(*) FROM deviations
        CROSS JOIN series ON series.id = series_id WHERE acquired_at >= ? GROUP BY 1, 2""",
        [moment],
    ).fetchall()
