"""Months of made-up results from two made-up scanners, so that the demo's trends are not empty.

No image lies behind these numbers. The head coil of one scanner loses SNR after an upgrade, and a
baseline that was learnt since waits for approval.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import count, islice
from random import Random

from pydicom.uid import generate_uid
from sqlite_utils import Database

from mriqc_daemon.demo.baselines import learn
from mriqc_daemon.demo.filing import close_all, file_series
from mriqc_daemon.pipeline.trends import watch
from mriqc_daemon.records.acquisition import Acquisition, Anatomy
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.records.identity import Patient, Scanner, Study
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import (
    Detectors,
    DetectorScore,
    Finding,
    FindingKind,
    Measurements,
    Plane,
    ScoredVolume,
    Stack,
    Status,
    Verdict,
)
from mriqc_daemon.store import answers, protocols, repeats
from mriqc_daemon.store.directory import Store

WORKING_DAYS = 90
DAYS_SINCE_UPGRADE = 11
SNR_AFTER_UPGRADE = 0.76
SLICES = 24
THRESHOLD = 3.0
LABEL = "simulated"

STEADY = Scanner("Simulated", "1.5T", "history")
AILING = Scanner("Simulated", "3T", "history")

# Among flagged series, and among the answers to them.
FAULTS = {
    FindingKind.MOTION: 14,
    FindingKind.WRAP_AROUND: 3,
    FindingKind.GHOSTING: 2,
    FindingKind.ZIPPER: 1,
}
CHOICES = {Choice.REPEATED: 6, Choice.CANNOT_DO_BETTER: 2, Choice.NOTHING_WRONG: 1}
FLAG_RATE = 0.06
EDIT_RATE = 0.04


@dataclass(frozen=True)
class Recipe:
    acquisition: Acquisition
    plane: Plane
    snr: float


T2 = Acquisition(
    anatomy=Anatomy.HEAD,
    body_part="BRAIN",
    protocol_name="Simulated T2",
    sequence="SE",
    dimensions="2D",
    repetition_time_ms=4200,
    echo_time_ms=100,
    flip_angle_deg=150,
    averages=2,
    matrix=(256, 256),
    field_of_view_mm=(230, 230),
    slice_thickness_mm=4,
    coil="Head 20",
    centre_lps_mm=(0, 0, 0),
    duration_s=150,
)
FLAIR = replace(T2, protocol_name="Simulated FLAIR", inversion_time_ms=2500, duration_s=250)
PD = replace(T2, protocol_name="Simulated PD", echo_time_ms=32, duration_s=200)
KNEE_PD = replace(PD, anatomy=Anatomy.OTHER, body_part="KNEE", coil="Knee 15")

HEAD = (Recipe(T2, Plane.AXIAL, 62), Recipe(FLAIR, Plane.CORONAL, 38))
KNEE = (Recipe(KNEE_PD, Plane.SAGITTAL, 30),)
PHANTOM = (Recipe(replace(T2, protocol_name="Simulated phantom"), Plane.AXIAL, 180),)


def fill_history(store: Store) -> None:
    """For a fresh store. The history ends on the last working day before today."""
    random, today = Random(1), date.today()
    days = (today - timedelta(back) for back in count(1))
    working_days = list(islice((day for day in days if day.weekday() < 5), WORKING_DAYS))
    midnight = datetime.combine(today, time()).timestamp()
    with store.write() as db:
        for age, day in reversed(list(enumerate(working_days))):
            exams = [HEAD, KNEE, HEAD] + [PHANTOM] * (age % 3 == 0)
            for scanner in (STEADY, AILING):
                is_upgraded = scanner is AILING and age < DAYS_SINCE_UPGRADE
                for slot, recipes in enumerate(exams):
                    start = datetime.combine(day, time(8 + 3 * slot, random.randrange(50)))
                    Exam(db, random, scanner, start, is_upgraded).run(recipes)
        close_all(db, midnight)
        # The first day founded the protocols in this order.
        learnt = list(zip(protocols.every(db), (*HEAD, *KNEE) * 2, strict=True))
        began = datetime.combine(working_days[-1], time()).timestamp()
        for protocol, recipe in learnt:
            learn(db, random, protocol.id, LABEL, recipe.snr, began)
    watch.sweep(store)
    with store.write() as db:
        protocol, recipe = learnt[len(learnt) // 2]
        learn(db, random, protocol.id, LABEL, recipe.snr * SNR_AFTER_UPGRADE, midnight)


class Exam:
    def __init__(
        self, db: Database, random: Random, scanner: Scanner, start: datetime, is_upgraded: bool
    ) -> None:
        self._db = db
        self._random = random
        self._scanner = scanner
        self._start = start
        self._is_upgraded = is_upgraded
        self._study = Study(str(generate_uid(None)), "", "Simulated history", f"{start:%Y%m%d}")
        self._numbers: Iterator[int] = count(1)
        self._patient = Patient("Simulated^History", f"SIM{random.randrange(10**7):07}")
        self._build = random.gauss()

    def run(self, recipes: tuple[Recipe, ...]) -> None:
        for recipe in recipes:
            if recipes is PHANTOM:
                self._acquire(recipe, None, Origin.PHANTOM)
            else:
                self._examine(self._edited(recipe))

    def _examine(self, recipe: Recipe) -> None:
        random = self._random
        if random.random() > FLAG_RATE:
            self._acquire(recipe, None)
            return
        spoiled = self._acquire(recipe, random.choices(list(FAULTS), list(FAULTS.values()))[0])
        choice = random.choices(list(CHOICES), list(CHOICES.values()))[0]
        answers.record(self._db, Answer(spoiled, choice, LABEL, self._start.timestamp() + 900))
        if choice is Choice.REPEATED:
            repeats.link(self._db, self._acquire(recipe, None))

    def _edited(self, recipe: Recipe) -> Recipe:
        if self._random.random() > EDIT_RATE:
            return recipe
        usual = recipe.acquisition
        edits = (
            replace(usual, averages=1),
            replace(usual, slice_thickness_mm=5),
            replace(usual, field_of_view_mm=(280, 280)),
            replace(usual, matrix=(192, 256)),
        )
        return replace(recipe, acquisition=self._random.choices(edits, (4, 2, 3, 1))[0])

    def _acquire(
        self, recipe: Recipe, fault: FindingKind | None, origin: Origin = Origin.LIVE
    ) -> int:
        number = next(self._numbers)
        acquisition = replace(
            recipe.acquisition,
            software_version="Simulated 2.0" if self._is_upgraded else "Simulated 1.0",
            acquired_at=self._start + timedelta(minutes=5 * number),
        )
        verdict = self._verdict(recipe, fault, spread=0.02 if origin is Origin.PHANTOM else 0.13)
        who = self._scanner, self._patient, self._study
        return file_series(self._db, *who, number, origin, acquisition, verdict)

    def _verdict(self, recipe: Recipe, fault: FindingKind | None, spread: float) -> Verdict:
        random = self._random
        snr = recipe.snr * (1 + spread * self._build) * random.gauss(1, spread / 3)
        if self._is_upgraded and recipe.acquisition.coil == T2.coil:
            snr *= SNR_AFTER_UPGRADE
        ghosting = 0.008 * random.lognormvariate(0, 2 * spread)
        score = min(random.gauss(0, 7 * spread), THRESHOLD - 0.1)
        if fault:
            snr, ghosting, score = 0.8 * snr, 2.5 * ghosting, THRESHOLD + random.uniform(0.2, 4)
        detectors = Detectors(
            DetectorScore(round(random.gauss(236 - 3 * score, 3)), 205, counted=True),
            DetectorScore(-random.lognormvariate(score / 3 - 2, 0.3), -3, counted=True),
            DetectorScore(score, THRESHOLD, counted=True),
        )
        measured = Measurements(snr, ghosting)
        return Verdict(
            Status.FLAGGED if fault else Status.PASSED,
            stacks=(Stack(256, 256, SLICES, 1, (0.9, 0.9, 5), recipe.plane),),
            findings=(Finding(fault, 0, 0, (10, 11, 12)),) if fault else (),
            volumes=(ScoredVolume(0, 0, score, detectors, measured, (score,) * SLICES, ()),),
            threshold=THRESHOLD,
            baseline=LABEL,
            model_version=LABEL,
        )
