import time

import pytest

from mriqc_daemon.config import Retention
from mriqc_daemon.pipeline.retention import DAY_S, purge, remove_strays
from mriqc_daemon.records.identity import Patient
from tests.support.bench import FAILED, FLAGGED, PASSED, small_series, workerless
from tests.support.node import run
from tests.support.peers import Pacs


@pytest.fixture
def bench(tmp_path):
    with workerless(tmp_path, Pacs("DOWN").toml()) as bench:
        yield bench


def after(bench, days):
    purge(bench.store, Retention(), time.time() + days * DAY_S)


def has_images(bench, instances):
    return bench.store.files.image_folder(instances[0].SeriesInstanceUID).exists()


def has_report(bench, instances):
    return bench.store.files.report(instances[0].SeriesInstanceUID, 1).exists()


def is_on_disk(bench, text):
    files = (path for path in bench.store.root.rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


def erase(bench, *arguments, **options):
    return run("erase", *arguments, "--data-dir", bench.store.root, **options)


def test_images_go_after_3_days_or_30_if_flagged_and_never_while_unscored(bench):
    batches = [bench.receive(verdict) for verdict in (PASSED, FLAGGED, FAILED)]
    batches.append(small_series())
    bench.send(batches[-1])
    for days, kept in ((2.9, "1111"), (3.1, "0111"), (29.9, "0111"), (9999, "0011")):
        after(bench, days)
        assert [has_images(bench, b) for b in batches] == [flag == "1" for flag in kept]
    assert bench.series(batches[0]).status == "passed"


def test_an_undelivered_report_is_never_purged(bench):
    owed, not_owed = bench.receive(FLAGGED), bench.receive(PASSED)
    after(bench, 9999)
    assert has_report(bench, owed)
    assert not has_report(bench, not_owed)


def test_results_lose_their_identifiers_after_two_years(bench):
    instances = bench.receive(
        PASSED, PatientName="Forget^Me", PatientID="FM778899", AccessionNumber="ACC445566"
    )
    after(bench, 729)
    assert bench.series(instances).patient.name == "Forget^Me"
    after(bench, 731)
    bench.send(instances)
    assert bench.series(instances).patient == Patient()
    assert bench.series(instances).status == "passed"
    assert not any(is_on_disk(bench, text) for text in ("Forget", "FM778899", "ACC445566"))


def test_a_late_image_does_not_reopen_a_purged_series(bench):
    instances = small_series()
    bench.send(instances[:2])
    bench.conclude(instances, PASSED)
    after(bench, 4)
    assert bench.send(instances[2:]) == [0]
    assert (bench.series(instances).final, bench.series(instances).instances) == (True, 2)
    assert not has_images(bench, instances)
    assert bench.count("mriqc_images_total", outcome="too_late") == 1


def test_only_old_folders_that_belong_to_no_series_are_swept(bench):
    instances = bench.receive(FLAGGED)
    stray = bench.store.files.image_folder("1.2.3")
    stray.mkdir()
    remove_strays(bench.store, time.time())
    assert stray.exists()
    remove_strays(bench.store, time.time() + DAY_S)
    assert not stray.exists()
    assert has_images(bench, instances) and has_report(bench, instances)


def test_what_cannot_be_removed_holds_up_nothing_else(bench):
    stuck, other = bench.receive(PASSED), bench.receive(PASSED)
    folder = bench.store.files.image_folder(stuck[0].SeriesInstanceUID)
    folder.symlink_to(folder.rename(bench.store.root / "moved"))
    after(bench, 731)
    assert not has_images(bench, other)
    assert bench.series(other).patient == Patient()
    (bench.store.files.images / ".DS_Store").touch()
    strays = [bench.store.files.image_folder(f"1.{number}") for number in range(20)]
    for stray in strays:
        stray.mkdir()
    remove_strays(bench.store, time.time() + DAY_S)
    assert not any(stray.exists() for stray in strays)


def test_a_corrected_series_keeps_nothing_of_the_wrong_patient(bench):
    instances = bench.receive(FLAGGED, PatientName="Wrong^Person", PatientID="W4711")
    for instance in instances:
        instance.PatientName, instance.PatientID = "Right^Person", "R4711"
    for part in (instances[:1], instances[1:]):  # the transfer broke off, and went on much later
        bench.send(part)
        bench.conclude(instances, FLAGGED)
    assert bench.deliveries(instances) == [(1, "DOWN", "cancelled"), (2, "DOWN", "queued")]
    bench.store.scrub()
    assert not is_on_disk(bench, "W4711")


def test_erase_previews_and_then_leaves_no_trace(bench):
    gone = [bench.receive(v, PatientName="Erase^Me", PatientID="E4711") for v in (PASSED, FLAGGED)]
    other = bench.receive(FLAGGED, PatientName="Keep^Me", PatientID="E47110")
    declined = erase(bench, "E4711", input="n\n")
    assert declined.stdout.count("Erase^Me") == 2 and "Keep" not in declined.stdout
    assert bench.series(gone[0])
    assert erase(bench, "E4711", "--yes").exit_code == 0
    assert [bench.series(instances) for instances in gone] == [None, None]
    assert not is_on_disk(bench, "Erase^Me")
    assert has_images(bench, other) and has_report(bench, other)


@pytest.mark.parametrize("placeholder", ["", "0000", "UNKNOWN", "Anonymous", "n/a", "12345", "?"])
def test_a_placeholder_id_stands_for_no_one(bench, placeholder):
    one, other = (bench.receive(PASSED, PatientID=placeholder) for _ in range(2))
    assert "placeholder" in erase(bench, placeholder, "--yes").stderr
    erase(bench, "--study", one[0].StudyInstanceUID, "--yes")
    assert bench.series(one) is None
    assert bench.series(other)


def test_one_id_at_two_hospitals_must_be_told_apart(bench):
    north, south = (bench.receive(PASSED, PatientID="77A", IssuerOfPatientID=i) for i in "NS")
    assert "--issuer: 'N', 'S'" in erase(bench, "77A", "--yes").stderr
    erase(bench, "77A", "--issuer", "N", "--yes")
    assert bench.series(north) is None
    assert bench.series(south)
