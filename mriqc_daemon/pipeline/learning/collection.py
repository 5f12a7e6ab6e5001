"""Keeps a reference of each final series, within the disk budget and the retention period."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database

from mriqc_daemon.config import Config
from mriqc_daemon.config.learning import Learning
from mriqc_daemon.pipeline.learning import watch
from mriqc_daemon.pipeline.learning.files import (
    SPECIMEN,
    THUMBNAILS,
    Folders,
    read_reduced,
    unstage,
)
from mriqc_daemon.records.series import Origin, Series
from mriqc_daemon.store import baselines, protocols, references, series
from mriqc_daemon.store.directory import Store
from mriqc_daemon.store.files import remove_folder, write_durably
from mriqc_daemon.store.references import Facts, Kept

log = logging.getLogger(__name__)

HELD_OUT_EVERY = 4
KEPT_PER_PATIENT_NEEDED = 3
"""A protocol keeps this many times the patients it needs, so that relearning can start at once."""
DAY_S = 86400
STRAY_AGE_S = 3600


def collect(store: Store, config: Config) -> int:
    """Deal with a batch of series that have become final. Returns how many."""
    with store.read() as db:
        finals = references.uncollected(db)
    for final in finals:
        # The files are written within the transaction, so that an erasure cannot come between.
        with store.write() as db:
            if not references.mark_collected(db, final):
                continue
            protocol = protocols.of_series(db, final.id)
            if protocol and final.origin is Origin.LIVE:
                watch.check_flag_rate(db, protocol, config.scoring.false_alarm_rate, time.time())
            if protocol and config.learning.enabled and not protocol.ignored:
                _keep(db, store, final, protocol.id)
                _thin(db, store, protocol.id, config.learning)
            unstage(store.files.image_folder(final.uid))
    return len(finals)


def purge(store: Store, settings: Learning, now: float) -> None:
    """Drop what is too old, and the files that no row owns."""
    folders = Folders(store.root)
    with store.write() as db:
        discard(db, store, references.collected_before(db, now - settings.reference_days * DAY_S))
        discard(db, store, references.beyond_budget(db, settings.disk_budget_mb << 20))
        for stray in _strays(folders.references, references.ids(db)):
            stray.unlink(missing_ok=True)
        for stray in _strays(folders.baselines, baselines.ids(db)):
            with suppress(FileNotFoundError):
                if now - stray.stat().st_mtime > STRAY_AGE_S:  # or else it is being written
                    remove_folder(stray)


def discard(db: Database, store: Store, series_ids: list[int]) -> None:
    references.drop(db, series_ids)
    for series_id in series_ids:
        Folders(store.root).remove_reference(series_id)


def held_out_people(kept: Sequence[Kept]) -> set[str]:
    return {each.person for each in kept if each.held_out}


def _keep(db: Database, store: Store, final: Series, protocol_id: int) -> None:
    Folders(store.root).remove_reference(final.id)  # of the series as it was before a late image
    staged = store.files.image_folder(final.uid)
    reduced, judged = read_reduced(staged / THUMBNAILS), series.judgement(db, final.id)
    if not (reduced and judged):
        return
    references.note_network(db, reduced.network)
    who = references.pseudonym(db, final.patient, final.study.uid or final.uid)
    held_out = _is_held_out(who.pseudonym + who.issuer, references.usable(db, protocol_id))
    size = 0
    try:
        for name in (THUMBNAILS, SPECIMEN) if held_out else (THUMBNAILS,):
            content = (staged / name).read_bytes()
            write_durably(Folders(store.root).reference(final.id, name), [content])
            size += len(content)
    except OSError as error:  # waiting for room would hold up the purge that makes some
        log.warning("No reference was kept: %s", error.strerror, extra={"series": final.id})
        Folders(store.root).remove_reference(final.id)
        return
    facts = Facts(
        held_out=held_out,
        network=reduced.network,
        software=judged.acquisition.software_version,
        slices=max(stack.slices for stack in judged.verdict.stacks),
        snr=judged.verdict.measurements.snr,
        bytes=size,
    )
    references.add(db, final.id, who, facts, time.time())


def _is_held_out(person: str, kept: Sequence[Kept]) -> bool:
    people, held_out = {each.person for each in kept}, held_out_people(kept)
    if person in people:
        return person in held_out
    return (len(held_out) + 1) * HELD_OUT_EVERY <= len(people) + 1


def _thin(db: Database, store: Store, protocol_id: int, settings: Learning) -> None:
    most = KEPT_PER_PATIENT_NEEDED * settings.patients
    discard(db, store, references.surplus(db, protocol_id, most))
    discard(db, store, references.beyond_budget(db, settings.disk_budget_mb << 20))


def _strays(folder: Path, owners: set[int]) -> list[Path]:
    known = set(map(str, owners))
    return [path for path in folder.glob("*") if path.name.partition(".")[0] not in known]
