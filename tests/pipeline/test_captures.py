"""Answers and Secondary Captures, as the destinations get them."""

import subprocess
import time

import numpy as np
from pydicom import uid
from pynetdicom import build_context

from mriqc_daemon.config import Retention
from mriqc_daemon.imaging.preview import FAULT_COLOUR, write_preview
from mriqc_daemon.pipeline import retention
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.store import answers
from tests.support.bench import FLAGGED, NOT_CHECKED, small_series, workerless
from tests.support.peers import Pacs, save
from tests.support.tools import tool
from tests.support.volumes import head
from tests.support.waiting import wait_for

NAME = "Yamada^Tarou=山田^太郎"


def flagged_with_preview(bench):
    instances = small_series(PatientName=NAME, SeriesNumber=7)
    bench.send(instances)
    faults = np.zeros((8, 4, 4), np.float32)
    faults[0, 1, 1] = 1
    write_preview(bench.store.files.image_folder(instances[0].SeriesInstanceUID), head(), faults)
    bench.conclude(instances, FLAGGED)
    return instances


def answer(bench, instances, choice):
    with bench.store.write() as db:
        answers.record(db, Answer(bench.series(instances).id, choice, "someone", time.time()))
    bench.wait_for_reporter()


def states(bench, instances):
    wait_for(lambda: all(state != "queued" for *_, state in bench.deliveries(instances)))
    return [state for *_, state in bench.deliveries(instances)]


def is_outlined(capture):
    return (capture.pixel_array[80:750] == FAULT_COLOUR).all(axis=2).any()


def test_a_capture_goes_only_where_it_is_wanted_and_is_corrected_with_its_report(tmp_path):
    with (
        Pacs() as pacs,
        Pacs("PLAIN") as plain,
        workerless(tmp_path, pacs.toml("capture = true") + plain.toml()) as bench,
    ):
        instances = flagged_with_preview(bench)
        assert states(bench, instances) == ["delivered"] * 3
        answer(bench, instances, Choice.NOTHING_WRONG)
        assert states(bench, instances) == ["delivered"] * 6
        retention.purge(bench.store, Retention(), time.time() + 1e8)
        assert list(bench.store.root.rglob("*.dcm")) == []
    assert [each.Modality for each in plain.received] == ["SR", "SR"]
    first, second = (each for each in pacs.received if each.Modality == "OT")
    assert first.PatientName == NAME and first.StudyInstanceUID == instances[0].StudyInstanceUID
    assert first.ImageComments == "Motion in slice 1. Repeat if the patient can keep still."
    assert "nothing wrong" in second.SeriesDescription and "replaces" in second.ImageComments
    assert is_outlined(first) and not is_outlined(second)
    assert len({each.SeriesInstanceUID for each in pacs.received}) == 4
    (file,) = save([first], tmp_path / "got").iterdir()
    check = subprocess.run([tool("dciodvfy"), file], capture_output=True, errors="replace")
    assert "SCImage" in check.stderr and "Error" not in check.stderr, check.stderr


def test_a_refused_capture_does_not_hold_up_the_report(tmp_path):
    with (
        Pacs(contexts=[build_context(uid.EnhancedSRStorage)]) as pacs,
        workerless(tmp_path, pacs.toml("capture = true")) as bench,
    ):
        assert states(bench, flagged_with_preview(bench)) == ["delivered", "undeliverable"]


def test_an_answer_releases_the_report_even_on_a_series_that_was_not_checked(tmp_path):
    toml = 'send = "confirmed"\ncapture = true'
    with Pacs() as pacs, workerless(tmp_path, pacs.toml(toml)) as bench:
        for verdict, choice in ((FLAGGED, Choice.CANNOT_DO_BETTER), (NOT_CHECKED, Choice.BAD)):
            instances = bench.receive(verdict)
            assert states(bench, instances) == []
            answer(bench, instances, choice)
            assert states(bench, instances) == ["delivered"] * 2
    assert all("FLAGGED" in each.SeriesDescription for each in pacs.received)
