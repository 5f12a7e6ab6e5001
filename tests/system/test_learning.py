"""From an empty data directory to a live baseline, over C-STORE and with nobody's help."""

import json
import random
from itertools import islice

import msgspec
import pytest

from mriqc_daemon.config import load_config
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.imaging.nifti import read_nifti
from mriqc_daemon.imaging.preprocess import spread_slices
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.pipeline.learning import plans
from mriqc_daemon.records.baseline import PLAIN, Acceptance
from mriqc_daemon.records.verdict import FindingKind as Kind
from mriqc_daemon.store import baselines, references, scoring
from tests.support.node import RunningNode
from tests.support.volumes import head
from tests.support.waiting import wait_for

FLAIR = {
    "ScanningSequence": ["SE", "IR"],
    "InversionTime": 2500,
    "SeriesDescription": "t2_flair",
    "SliceThickness": 5,
}
KNEE = {"BodyPartExamined": "KNEE", "SeriesDescription": "pd_tse", "EchoTime": 30}
FAULTS = (Kind.NOISE, Kind.GHOSTING, Kind.MOTION, Kind.SPIKE, Kind.ZIPPER)


def patients(real_data, most_slices):
    """The 54 real FLAIR stacks, then their mirror images as further people."""
    paths = sorted((real_data / "clinical-flair").glob("*.nii.gz"))
    random.Random(0).shuffle(paths)  # their names sort by hospital, as if the scanner kept changing
    for step in (1, -1):
        for path in paths[::step]:
            volume = read_nifti(path).volumes[0].load()
            count = len(volume.voxels)
            picks = spread_slices(count, min(count, most_slices))
            across = 1 + abs(volume.affine[0, 1:3]).argmax()
            voxels = volume.voxels[picks].swapaxes(across, 2)[..., ::step].swapaxes(across, 2)
            yield Volume(voxels, volume.affine * [count / len(picks), 1, 1, 1])


def flair(volume, number):
    return mr_series(volume, PatientID=f"P{number:04}", RepetitionTime=8000 + 40 * number, **FLAIR)


def records(node, *command):
    return [json.loads(line) for line in node.command(*command, "--json").stdout.splitlines()]


def send_exams(node, volumes, count, spoiled):
    for number in range(count):
        volume = next(volumes)
        if number in spoiled:
            volume = spoil(volume, FAULTS[spoiled.index(number)], seed=number)
        node.send(flair(volume, number))
        if number % 6 == 0:
            node.send(mr_series(head(number, 3, 64), PatientID=f"K{number:04}", **KNEE))


def last_version(node):
    """Once every series is collected and no training is due."""

    def is_idle():
        with store.read() as db:
            is_busy = scoring.count_open(db) or references.uncollected(db)
            return not (is_busy or baselines.in_training(db) or plans.ready_protocol(db, needed))

    needed = load_config(node.config).learning.patients
    with node.store() as store:
        wait_for(is_idle, 3000)
    version = records(node, "baselines", "list")[-1]
    print(node.command("baselines", "report", version["protocol"], version["version"]).stdout)
    return version


def check_that_it_judges(node, version, unseen):
    brain, knee = records(node, "protocols", "list")
    assert (brain["stage"], knee["stage"]) == ("live", "collecting")
    good = [node.judge(flair(volume, 100 + number)) for number, volume in enumerate(unseen)]
    bad = node.judge(flair(spoil(unseen[0], Kind.MOTION), 110))
    # Nobody has rated these images, and a few of them show real motion.
    assert [record["status"] for record in good].count("passed") >= len(good) - 1
    assert bad["status"] == "flagged"
    for record in (*good, bad):
        assert record["baseline"] == version["label"]
        assert all(record["detectors"][name]["counted"] for name in ("tfc", "icocc", "artefact"))
    other = node.judge(mr_series(head(99, 3, 64), PatientID="K9999", **KNEE))
    assert other["baseline"] != version["label"]


def test_a_protocol_is_learnt_tested_and_then_judged_by_its_baseline(tmp_path, real_data):
    """Seven held-out patients and next to no training may fall short, and then it is approved."""
    volumes = patients(real_data, most_slices=3)
    with RunningNode(tmp_path, "[learning]\npatients = 28\neffort = 0.02\nniceness = 0") as node:
        send_exams(node, volumes, 28, spoiled=(5,))
        version = last_version(node)
        report = msgspec.convert(version["acceptance"], Acceptance)
        assert version["state"] == ("rejected" if report.shortcomings else "live")
        assert report.patients == 28
        assert report.found(PLAIN).share > 0.5
        if report.shortcomings:
            node.command("baselines", "approve", version["protocol"], version["version"])
        check_that_it_judges(node, version, list(islice(volumes, 3)))


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_sixty_series_with_five_spoiled_lead_to_a_live_baseline_unaided(tmp_path, real_data):
    volumes = patients(real_data, most_slices=40)
    unseen = list(islice(volumes, 3))
    with RunningNode(tmp_path, "[learning]\nniceness = 0") as node:  # or other tests starve it
        send_exams(node, volumes, 60, spoiled=(2, 11, 23, 30, 47))
        version = last_version(node)
        assert version["state"] == "live"
        check_that_it_judges(node, version, unseen)
