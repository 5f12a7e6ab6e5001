import pytest

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.pipeline.backfill import importer
from mriqc_daemon.records.series import Origin
from mriqc_daemon.store import protocols, references, series
from mriqc_daemon.store.backfill import alone
from mriqc_daemon.store.directory import NodeStore
from tests.support.backfill import every_series, image_files, past_series, scoring_thread
from tests.support.bench import PASSED, workerless
from tests.support.node import RunningNode, run
from tests.support.peers import Pacs, save
from tests.support.volumes import head
from tests.support.waiting import wait_for


@pytest.fixture
def bench(tmp_path):
    with workerless(tmp_path, Pacs().toml()) as running:
        yield running


@pytest.fixture
def backfill(bench, tmp_path):
    def command(*arguments):
        with scoring_thread(bench.store):
            return run("backfill", "--config", tmp_path / "mriqc.toml", *arguments)

    return command


def saved(folder, count, **attributes):
    made = [past_series(**attributes) for _ in range(count)]
    for instances in made:
        save(instances, folder / instances[0].SeriesInstanceUID)
    return made


def test_a_folder_is_learnt_from_quietly_and_only_once(bench, backfill, tmp_path):
    made = saved(tmp_path / "old", 2)
    save(made[0], tmp_path / "old" / "copy")
    (tmp_path / "old" / "notes.txt").write_text("Not DICOM.")
    assert backfill(tmp_path / "old").stdout == "Series: 2 imported.\n"
    for instances in made:
        kept = bench.series(instances)
        assert (kept.origin, kept.instances, kept.final) == (Origin.BACKFILL, 3, True)
        assert not bench.deliveries(instances)
    assert not image_files(bench.store)
    assert len(list((tmp_path / "old").rglob("IM*"))) == 9
    with bench.store.read() as db:
        assert [last_image_at for _, last_image_at in series.scanners(db).values()] == [0]
    assert backfill(tmp_path / "old").stdout == "Series: 2 already known.\n"


def test_a_live_series_stays_live(bench, backfill, tmp_path):
    instances = bench.receive(PASSED)
    assert "1 already known" in backfill(save(instances, tmp_path / "old")).stdout
    assert bench.series(instances).origin is Origin.LIVE
    assert len(image_files(bench.store)) == 3


def test_what_a_scanner_then_sends_is_live(bench, backfill, tmp_path):
    (instances,) = saved(tmp_path / "old", 1)
    backfill(tmp_path / "old")
    assert bench.send(instances) == [0, 0, 0]
    live = bench.series(instances)
    assert (live.origin, live.instances, live.purged) == (Origin.LIVE, 3, False)


def test_an_old_phantom_is_a_phantom(bench, backfill, tmp_path):
    (instances,) = saved(tmp_path / "old", 1, PatientID="PHANTOM1")
    backfill(tmp_path / "old")
    assert bench.series(instances).origin is Origin.PHANTOM
    assert not image_files(bench.store)


def test_a_corrupt_file_is_counted_and_the_rest_imported(backfill, tmp_path):
    saved(tmp_path / "old", 1)
    (tmp_path / "old" / "cut").write_bytes(bytes(128) + b"DICM" + b"\2\0\0")
    done = backfill(tmp_path / "old")
    assert done.exit_code == 1
    assert done.stdout == "Series: 1 imported.\nFiles or folders that could not be read: 1.\n"


def test_a_huge_series_is_left_out_whole(bench, backfill, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "MAX_INSTANCES", 2)
    saved(tmp_path / "old", 1)
    assert backfill(tmp_path / "old").stdout == "Series: 1 too large.\n"
    assert not every_series(bench.store) and not image_files(bench.store)


class WaitingError(Exception):
    pass


@pytest.fixture
def until_it_waits(tmp_path, monkeypatch):
    """Runs backfill with nothing being scored, and interrupts it when it first has to wait."""

    def interrupt(_):
        raise WaitingError

    def command():
        with monkeypatch.context() as patch, pytest.raises(WaitingError):
            patch.setattr(importer.Importer, "_pause", interrupt)
            run("backfill", "--config", tmp_path / "mriqc.toml", tmp_path / "old")

    return command


def test_few_series_are_in_flight_and_it_resumes(bench, backfill, until_it_waits, tmp_path):
    saved(tmp_path / "old", importer.MAX_IN_FLIGHT + 2)
    until_it_waits()
    assert len(every_series(bench.store)) == importer.MAX_IN_FLIGHT
    assert backfill(tmp_path / "old").stdout == "Series: 8 already known, 2 imported.\n"
    assert not image_files(bench.store)


def test_it_yields_to_a_live_series(bench, until_it_waits, tmp_path):
    saved(tmp_path / "old", 1)
    bench.send(past_series())
    until_it_waits()
    assert [each.origin for each in every_series(bench.store).values()] == [Origin.LIVE]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name a folder"),
        (["missing"], "no such file or folder"),
        (["empty"], "No MR series"),
        (["empty", "--from", "2020-01-01"], "imported whole"),
    ],
)
def test_refusals_name_their_cause(backfill, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    done = backfill(*arguments)
    assert done.exit_code == 2 and cause in done.stderr


def test_it_leaves_the_disk_to_live_scans(backfill, bench, tmp_path, monkeypatch):
    saved(tmp_path / "old", 1)
    monkeypatch.setattr(type(bench.store.files), "free_bytes", lambda _: 2000 << 20)
    assert "needs 3072 MB of free disk" in backfill(tmp_path / "old").stderr
    assert not every_series(bench.store)


def test_only_one_runs_at_a_time(bench, backfill, tmp_path):
    with alone(bench.store.root):
        assert "Another backfill" in backfill(tmp_path).stderr


def test_it_says_that_it_needs_a_running_node(tmp_path):
    NodeStore(tmp_path / "data").close()
    done = run("backfill", "--data-dir", tmp_path / "data", tmp_path)
    assert done.exit_code == 2 and "needs a running node" in done.stderr


def test_a_real_node_keeps_references_and_counts_nothing(tmp_path):
    for seed in range(3):
        when = {"AcquisitionDate": "20200301", "PatientID": f"OLD{seed}"}
        save(mr_series(head(seed), **when), tmp_path / "old" / str(seed))
    with (
        Pacs() as pacs,
        RunningNode(tmp_path, pacs.toml('send = "all"'), quiet_seconds=600) as node,
    ):
        assert node.command("backfill", tmp_path / "old").stdout == "Series: 3 imported.\n"
        with node.store() as store, store.read() as db:
            (protocol,) = protocols.every(db)
            assert len(references.usable(db, protocol.id)) == 3
            assert not image_files(store)
        assert node.metric("mriqc_series_total") == 0
        assert not any(record["reports"] for record in node.results().values())
        assert "Not watched yet" in wait_for(lambda: node.command("drift").stdout)
