"""Changes to protocols: by a physicist, or as their learning goes on."""

from dataclasses import dataclass, replace

import msgspec
from sqlite_utils import Database

from mriqc_daemon.records.protocol import Signature, signature
from mriqc_daemon.store import protocols, series
from mriqc_daemon.store.protocols import Protocol


@dataclass(frozen=True)
class Part:
    """The series of a protocol that share a name and a slice thickness."""

    anchor_id: int
    variant: str
    series: int
    example_id: int
    """The latest of them."""
    name: str
    thickness_mm: float | None

    @property
    def key(self) -> str:
        return f"{self.anchor_id}-{self.variant[:6]}"


def rename(db: Database, protocol_id: int, name: str) -> None:
    db.execute("UPDATE protocols SET name = ? WHERE id = ?", [name, protocol_id])


def set_ignored(db: Database, protocol_id: int, ignored: bool) -> None:
    sql = "UPDATE protocols SET ignored = ?1, learning = NOT ?1 WHERE id = ?2"
    db.execute(sql, [ignored, protocol_id])


def start_learning(db: Database, protocol_id: int, since: float) -> None:
    db.execute(
        """UPDATE protocols SET learning = 1, learn_since = ?, setbacks = 0, tried_until = 0
        WHERE id = ? AND NOT ignored""",
        [since, protocol_id],
    )


def stop_learning(db: Database, protocol_id: int) -> None:
    db.execute("UPDATE protocols SET learning = 0 WHERE id = ?", [protocol_id])


def note_setback(db: Database, protocol_id: int, tried_until: int) -> None:
    sql = "UPDATE protocols SET setbacks = setbacks + 1, tried_until = ? WHERE id = ?"
    db.execute(sql, [tried_until, protocol_id])


def anchor_ids(db: Database, protocol_id: int) -> tuple[int, ...]:
    rows = db.execute("SELECT id FROM anchors WHERE protocol_id = ?", [protocol_id])
    return tuple(anchor_id for (anchor_id,) in rows)


def parts(db: Database, protocol_id: int) -> list[Part]:
    """The largest first."""
    rows = db.execute(
        """SELECT anchor_id, variant, size, series_id,
            json_extract(acquisition, '$.protocol_name'),
            json_extract(acquisition, '$.slice_thickness_mm')
        FROM (SELECT anchor_id, variant, count(*) AS size, max(series_id) AS series_id
            FROM protocol_series WHERE anchor_id IN (SELECT id FROM anchors WHERE protocol_id = ?)
            GROUP BY anchor_id, variant)
        JOIN judgements USING (series_id) ORDER BY size DESC, series_id""",
        [protocol_id],
    )
    return [Part(*row) for row in rows]


def merge(db: Database, source_id: int, target_id: int) -> None:
    """The source's baselines are kept, since results name them, but only as history."""
    ids = {"source": source_id, "target": target_id}
    (offset,) = db.execute(
        "SELECT coalesce(max(number), 0) FROM baselines WHERE protocol_id = :target", ids
    ).fetchone()
    db.execute(
        """UPDATE baselines SET protocol_id = :target, number = number + :offset, hold = NULL,
            state = iif(state = 'failed', state, 'retired'), live_at = NULL,
            problem = 'It belonged to protocol ' || :source || ', which was merged into this one.'
        WHERE protocol_id = :source""",
        {**ids, "offset": offset},
    )
    for table in ("anchors", "protocol_series", "reference_series"):
        db.execute(f"UPDATE {table} SET protocol_id = :target WHERE protocol_id = :source", ids)
    db.execute("DELETE FROM protocols WHERE id = :source", ids)


def split(db: Database, protocol: Protocol, part: Part) -> int:
    """Give the part a protocol of its own, which its later series join too. Returns the ID."""
    anchor = protocols.anchors(db, protocol.scanner_id)[part.anchor_id]
    new_id = protocols.add(db, protocol.scanner_id, (_signature(db, part) or anchor).description)
    siblings = [p for p in parts(db, protocol.id) if p.anchor_id == part.anchor_id and p != part]
    if siblings:
        anchor_id = protocols.add_anchor(db, new_id, _signature(db, part) or anchor)
        if anchor.variant == part.variant:
            rest = _signature(db, siblings[0]) or anchor
            text = msgspec.json.encode(replace(rest, variant=siblings[0].variant)).decode()
            db.execute("UPDATE anchors SET signature = ? WHERE id = ?", [text, part.anchor_id])
    else:
        anchor_id = part.anchor_id
        db.execute("UPDATE anchors SET protocol_id = ? WHERE id = ?", [new_id, anchor_id])
    db.execute(
        """UPDATE protocol_series SET protocol_id = ?, anchor_id = ?
        WHERE anchor_id = ? AND variant = ?""",
        [new_id, anchor_id, part.anchor_id, part.variant],
    )
    db.execute(
        """UPDATE reference_series SET protocol_id = ?1
        WHERE series_id IN (SELECT series_id FROM protocol_series WHERE protocol_id = ?1)""",
        [new_id],
    )
    return new_id


def _signature(db: Database, part: Part) -> Signature | None:
    judged = series.judgement(db, part.example_id)
    return signature(judged.acquisition, judged.verdict.stacks) if judged else None
