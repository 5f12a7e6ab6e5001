"""Made-up baselines for the made-up history. They have acceptance reports, but no weights."""

from dataclasses import replace
from random import Random

from sqlite_utils import Database

from mriqc_daemon.imaging.faults import FAULTS
from mriqc_daemon.pipeline.learning import plans
from mriqc_daemon.records.baseline import SEVERITIES, Acceptance, Rate, State, Trial
from mriqc_daemon.store import baselines, curation
from mriqc_daemon.store.references import Kept

PATIENTS = 40
HELD_OUT = 10
FOUND = dict(zip(SEVERITIES, (0.45, 0.8, 0.98), strict=True))


def learn(
    db: Database, random: Random, protocol_id: int, label: str, snr: float, now: float
) -> None:
    """Ends as a real training does: a first baseline goes live, and a later one waits."""
    (anchor_id,) = curation.anchor_ids(db, protocol_id)
    plan = plans.plan(db, baselines.add(db, protocol_id, State.TRAINING, now))
    trials = tuple(
        Trial(kind, severity, Rate(sum(random.random() < share for _ in range(HELD_OUT)), HELD_OUT))
        for kind in FAULTS
        for severity, share in FOUND.items()
    )
    original = next((each.acceptance.snr for each in plan.earlier if each.acceptance), None)
    acceptance = Acceptance(PATIENTS, PATIENTS, 0, Rate(0, HELD_OUT), trials, snr, original)
    example = Kept(0, "", False, anchor_id, "", 0, snr, now, vouched_for=True)
    plans.conclude(db, replace(plan, kept=(example,)), plans.Outcome(label, acceptance, {}), now)
