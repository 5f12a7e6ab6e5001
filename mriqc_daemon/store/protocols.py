"""Each scanner's protocols, and the series that belong to them."""

from dataclasses import dataclass

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.alert import AlertKind
from mriqc_daemon.records.protocol import Signature, nearest, signature
from mriqc_daemon.records.series import Origin, Series
from mriqc_daemon.records.verdict import Verdict
from mriqc_daemon.store import series
from mriqc_daemon.store.references import CALLED_BAD
from mriqc_daemon.store.series import Parameters

SEARCHED_FOR_TYPICAL = 200


@dataclass(frozen=True)
class Protocol:
    id: int
    scanner_id: int
    description: str
    name: str
    ignored: bool
    learning: bool
    """A first baseline or a replacement is wanted."""
    learn_since: float
    setbacks: int
    tried_until: int
    baseline_id: int | None
    """The live one."""
    hold: AlertKind | None
    """Why the live baseline is set aside, so that the shipped model judges instead."""

    @property
    def title(self) -> str:
        return self.name or self.description


def by_id(db: Database, protocol_id: int) -> Protocol | None:
    return next(iter(_select(db, "protocols.id = ?", [protocol_id])), None)


def of_series(db: Database, series_id: int) -> Protocol | None:
    """None for phantoms, for series not judged yet, and for those that never are."""
    linked = "protocols.id = (SELECT protocol_id FROM protocol_series WHERE series_id = ?)"
    return next(iter(_select(db, linked, [series_id])), None)


def every(db: Database) -> list[Protocol]:
    return _select(db, "1 ORDER BY protocols.id")


def anchors(db: Database, scanner_id: int) -> dict[int, Signature]:
    rows = db.execute(
        """SELECT anchors.id, signature FROM anchors
        JOIN protocols ON protocols.id = protocol_id WHERE scanner_id = ?""",
        [scanner_id],
    )
    return {key: msgspec.json.decode(text, type=Signature) for key, text in rows}


def link(
    db: Database,
    judged: Series,
    verdict: Verdict,
    acquisition: Acquisition,
    baseline_id: int | None = None,
) -> int | None:
    """Put a series in its protocol, founding one if need be. Returns the protocol's ID.

    A series that was judged again starts afresh: its reference may no longer be true.
    """
    former = db.execute(
        "DELETE FROM protocol_series WHERE series_id = ? RETURNING protocol_id", [judged.id]
    ).fetchone()
    protocol_id = None
    if verdict.stacks and judged.origin is not Origin.PHANTOM and series.by_id(db, judged.id):
        found = signature(acquisition, verdict.stacks)
        anchor_id = nearest(found, anchors(db, judged.scanner_id)) or add_anchor(
            db, add(db, judged.scanner_id, found.description), found
        )
        (protocol_id,) = db.execute(
            """INSERT INTO protocol_series
                (series_id, protocol_id, anchor_id, variant, taken_at, baseline_id)
            SELECT ?, protocol_id, id, ?, ?, ? FROM anchors WHERE id = ? RETURNING protocol_id""",
            [judged.id, found.variant, taken_at(judged, acquisition), baseline_id, anchor_id],
        ).fetchone()
    if former:
        drop_if_unused(db, former[0])
    return protocol_id


def unlink(db: Database, series_id: int) -> None:
    sql = "DELETE FROM protocol_series WHERE series_id = ? RETURNING protocol_id"
    for (protocol_id,) in db.execute(sql, [series_id]).fetchall():
        drop_if_unused(db, protocol_id)


def taken_at(judged: Series, acquisition: Acquisition) -> float:
    """When it was acquired, unless the header's time is missing or absurd."""
    acquired = acquisition.acquired_at
    if acquired is None or not 1980 < acquired.year < 3000:
        return judged.first_image_at
    return min(acquired.timestamp(), judged.first_image_at)


def typical_series(db: Database, protocol_id: int, unlike: int = 0) -> Series | None:
    """Of its latest good series that still have images, the one with the median score."""
    ids = db.execute(
        f"""SELECT id FROM (SELECT series.id, json_extract(verdict, '$.volumes[0].score') AS score
            FROM (SELECT series_id FROM protocol_series WHERE protocol_id = ?
                ORDER BY taken_at DESC LIMIT {SEARCHED_FOR_TYPICAL})
            JOIN series ON series.id = series_id JOIN judgements USING (series_id)
            WHERE final AND NOT purged AND status = 'passed' AND NOT {CALLED_BAD}
                AND series.id != ? ORDER BY series.id DESC LIMIT 15)
        ORDER BY score""",
        [protocol_id, unlike],
    ).fetchall()
    return series.by_id(db, ids[(len(ids) - 1) // 2][0]) if ids else None


def add(db: Database, scanner_id: int, description: str) -> int:
    sql = "INSERT INTO protocols (scanner_id, description) VALUES (?, ?) RETURNING id"
    return int(db.execute(sql, [scanner_id, description]).fetchone()[0])


def add_anchor(db: Database, protocol_id: int, anchor: Signature) -> int:
    sql = "INSERT INTO anchors (protocol_id, signature) VALUES (?, ?) RETURNING id"
    return int(db.execute(sql, [protocol_id, msgspec.json.encode(anchor).decode()]).fetchone()[0])


def drop_if_unused(db: Database, protocol_id: int) -> None:
    """The first images of a series can suggest a protocol that the rest disprove."""
    db.execute(
        """DELETE FROM protocols WHERE id = :id AND name = '' AND NOT ignored
            AND NOT EXISTS (SELECT 1 FROM protocol_series WHERE protocol_id = :id)
            AND NOT EXISTS (SELECT 1 FROM baselines WHERE protocol_id = :id)""",
        {"id": protocol_id},
    )


def _select(db: Database, condition: str, parameters: Parameters = ()) -> list[Protocol]:
    rows = db.query(
        f"""SELECT protocols.*, baselines.id AS baseline_id, hold FROM protocols
        LEFT JOIN baselines ON protocol_id = protocols.id AND state = 'live' WHERE {condition}""",
        parameters,
    )
    return msgspec.convert(list(rows), list[Protocol], strict=False)
