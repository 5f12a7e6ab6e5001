"""Where every track stands, for a page or a command to list."""

from dataclasses import dataclass

from sqlite_utils import Database

from mriqc_daemon.pipeline.trends import watch
from mriqc_daemon.pipeline.trends.control import REFERENCE_EXAMS
from mriqc_daemon.records.trends import Drift, Track
from mriqc_daemon.store import drift


@dataclass(frozen=True)
class Standing:
    track: Track
    drifts: tuple[Drift, ...]
    """Empty until a reference is complete."""
    alerts: tuple[str, ...]
    last_seen: float

    @property
    def summary(self) -> str:
        if self.drifts:
            watched = ", ".join(found.measure.label for found in self.drifts)
            return " ".join(self.alerts) or f"Steady: {watched}."
        needed = REFERENCE_EXAMS[self.track.subject]
        return f"Not watched yet: that takes {needed} exams with the same settings."


def standing(db: Database, track: Track) -> Standing:
    drifts = drift.drifts(db, track.id)
    alerting = [found for found in drifts if found.alert]
    software = drift.software_changes(db, track.id, watch.WINDOW) if alerting else []
    sentences = (watch.describe(track, found, software) for found in alerting)
    return Standing(track, tuple(drifts), tuple(sentences), drift.last_seen(db, track.id) or 0)


def standings(db: Database) -> list[Standing]:
    """Alerts first, then what is watched. A track whose series were all erased is left out."""
    every = (standing(db, track) for track in drift.tracks(db))
    return sorted((s for s in every if s.last_seen), key=lambda s: (not s.alerts, not s.drifts))
