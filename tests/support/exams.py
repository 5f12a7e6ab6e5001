"""Puts judged series straight into a store, as the listener and the worker would leave them."""

import time
from dataclasses import replace
from datetime import datetime

from pydicom.uid import MRImageStorage, generate_uid

from mriqc_daemon.imaging.preview import write_preview
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.identity import Envelope, Patient, Scanner, Study
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import (
    Detectors,
    DetectorScore,
    Finding,
    FindingKind,
    ImageReference,
    Measurements,
    Plane,
    ScoredVolume,
    Stack,
    Status,
    Verdict,
)
from mriqc_daemon.store import arrivals, repeats, scoring, series

THRESHOLD = 2.05
FIRST_IMAGE = 11
"""The scanner's number of slice 0."""
NOT_CHECKED = Verdict(Status.NOT_CHECKED, "Localizers are not checked.")
FAILED = Verdict(Status.FAILED, "The pixel data is cut short.")


def scored(kind=None, at=(2, 3, 4), slices=8, score=None):
    """Flagged for `kind`, worst in the last slice of `at`; passed if there is no kind."""
    score = score or (6.0 if kind else 0.4)
    images = tuple(ImageReference(f"1.2.{n}", "1.2", None, FIRST_IMAGE + n) for n in range(slices))
    scores = [score - 0.3 * (at[-1] - n) if n in at else n * 7 % 5 / 4 - 1 for n in range(slices)]
    detectors = Detectors(
        DetectorScore(231, 190, False),
        DetectorScore(-0.4, -9.1, False),
        DetectorScore(score, THRESHOLD, True),
    )
    return Verdict(
        Status.FLAGGED if kind else Status.PASSED,
        stacks=(Stack(64, 64, slices, 1, (1, 1, 5), Plane.AXIAL),),
        findings=(Finding(kind, 0, 0, tuple(at), tuple(images[n] for n in at)),) if kind else (),
        volumes=(ScoredVolume(0, 0, score, detectors, Measurements(41), tuple(scores), images),),
        threshold=THRESHOLD,
        baseline="shipped",
    )


PASSED = scored()
MOTION = scored(FindingKind.MOTION)


class Exam:
    """Series can repeat each other only if their descriptions start with the same word."""

    def __init__(self, store, name="Test^Patient", id="P100", scanner="MR1", age_s=0, **study):
        self.store = store
        self.patient = Patient(name, id, "", "19700101")
        self.study = Study(**{"uid": generate_uid(None), "accession_number": f"A{id}"} | study)
        self.scanner = Scanner("", "", "", scanner)
        self.age_s = age_s
        self.count = 0

    def add(self, verdict=PASSED, description=None, *, final=True, origin=Origin.LIVE, **more):
        """With no verdict it is still arriving. Returns the series' ID."""
        self.count += 1
        description = description or f"protocol{self.count}"
        now = time.time() - self.age_s
        names = (generate_uid(None), generate_uid(None), str(self.count), description)
        envelope = Envelope(MRImageStorage, *names, self.patient, self.study, self.scanner)
        with self.store.write() as db:
            series_id = arrivals.add_series(db, envelope, "SCANNER", origin, now)
            arrivals.add_instance(db, series_id, envelope, is_new=True, now=now, due_at=now)
        if verdict:
            self.judge(series_id, verdict, final=final, **more)
        return series_id

    def add_image(self, series_id):
        """A late one, which opens the series again."""
        now, empty = time.time(), ("", "", "", self.patient, self.study, self.scanner)
        with self.store.write() as db:
            envelope = Envelope(MRImageStorage, generate_uid(None), *empty)
            arrivals.add_instance(db, series_id, envelope, is_new=True, now=now, due_at=now)

    def judge(self, series_id, verdict, *, final=True, volume=None, faults=None, notes=(), **how):
        now = time.time() - self.age_s
        with self.store.read() as db:
            judged = series.by_id(db, series_id)
        if volume:
            folder = self.store.files.image_folder(judged.uid)
            folder.mkdir(exist_ok=True)
            numbers = range(FIRST_IMAGE, FIRST_IMAGE + len(volume.voxels))
            write_preview(folder, volume, faults, numbers)
        usual = Acquisition(
            protocol_name=judged.description,
            reconstruction=judged.description.split()[0],
            centre_lps_mm=(0, 0, 0),
            acquired_at=datetime.fromtimestamp(int(now) - 600 + 5 * int(judged.number)),
        )
        with self.store.write() as db:
            facts = (verdict, replace(usual, **how), notes, None)
            scoring.record(db, judged, *facts, withheld=False, now=now, rest_until=0)
            repeats.link(db, series_id)
            if final:
                db.execute("UPDATE series SET quiet = 1 WHERE id = ?", [series_id])
                scoring.finalise(db)
