"""Against a real Orthanc."""

from datetime import date, timedelta
from io import BytesIO
from types import SimpleNamespace

import pytest
from pydicom import dcmread
from pydicom.uid import CTImageStorage, RawDataStorage, RLELossless

from mriqc_daemon.pipeline.backfill import pacs
from mriqc_daemon.records.series import Origin
from tests.support.backfill import every_series, image_files, past_series, scoring_thread
from tests.support.bench import workerless
from tests.support.node import run
from tests.support.orthanc import running_orthanc
from tests.support.waiting import free_port

MOVE_PORT, NODE_PORT = 11113, 11112  # in a network of their own
MODALITIES = {
    "node": ["MRIQC", "127.0.0.1", NODE_PORT],
    "backfill": ["MRIQC_BACKFILL", "127.0.0.1", MOVE_PORT],
}
PERIOD = ("--from", f"{date.today() - timedelta(4)}")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    plain, packed, older, today = past_series(1), past_series(1), past_series(3), past_series(0)
    for instance in packed:
        instance.compress(RLELossless, generate_instance_uid=False)
    shared = {key: plain[0][key].value for key in ("StudyInstanceUID", "SeriesInstanceUID")}
    raw = past_series(1, SOPClassUID=RawDataStorage, **shared)[:1]
    ct = past_series(1, SOPClassUID=CTImageStorage, Modality="CT")
    with running_orthanc(tmp_path_factory.mktemp("pacs"), DicomModalities=MODALITIES) as orthanc:
        for instance in (*plain, *packed, *older, *today, *raw, *ct, *past_series(30)):
            instance.save_as(encoded := BytesIO(), enforce_file_format=True)
            orthanc.rest("/instances", encoded.getvalue())
        yield SimpleNamespace(port=orthanc.dicom_port, wanted=(plain, packed, older))


@pytest.fixture
def site(archive, tmp_path):
    """`site.backfill(*arguments, **settings)` runs the command with those [pacs] settings."""
    with workerless(tmp_path) as bench, scoring_thread(bench.store) as seen:

        def backfill(*arguments, calling="MRIQC", **settings):
            usual = {"ae_title": "ORTHANC", "host": "127.0.0.1", "port": archive.port}
            table = {**usual, "series_per_minute": 6000, **settings}
            lines = "".join(f"{key} = {value!r}\n" for key, value in table.items())
            head = f'data_dir = "data"\n[dicom]\nae_title = "{calling}"\n[pacs]\n'
            (tmp_path / "pacs.toml").write_text(head + lines)
            return run("backfill", "--config", tmp_path / "pacs.toml", *(arguments or PERIOD))

        yield SimpleNamespace(store=bench.store, seen=seen, backfill=backfill)


@pytest.mark.parametrize("retrieve", ["get", "move"])
def test_the_mr_series_of_the_period_arrive_intact(archive, site, retrieve):
    done = site.backfill(retrieve=retrieve)
    assert (done.exit_code, done.stdout) == (0, "Series: 3 imported.\n"), done.stderr
    assert "100%" in done.stderr
    assert {each.origin for each in every_series(site.store).values()} == {Origin.BACKFILL}
    for instances in archive.wanted:
        got = [dcmread(BytesIO(file)) for file in site.seen[instances[0].SeriesInstanceUID]]
        assert {(i.SOPInstanceUID, i.PixelData) for i in got} == {
            (i.SOPInstanceUID, i.PixelData) for i in instances
        }
    assert not image_files(site.store)
    assert site.backfill(retrieve=retrieve).stdout == "Series: none new.\n"


def test_today_is_fetched_only_on_request_and_never_counts_as_finished(site):
    today = ("--from", date.today(), "--to", date.today())
    assert site.backfill(*today).stdout == "Series: 1 imported.\n"
    assert site.backfill(*today).stdout == "Series: 1 already known.\n"


def test_requests_are_spaced(site, monkeypatch):
    waits = []
    monkeypatch.setattr(pacs, "time", SimpleNamespace(monotonic=lambda: 100, sleep=waits.append))
    site.backfill(series_per_minute=4)
    assert waits == [0, 15, 15]


def test_series_that_fail_are_fetched_the_next_time(site):
    done = site.backfill(retrieve="move", move_port=MOVE_PORT + 1)
    assert (done.exit_code, done.stdout) == (1, "Series: 3 failed.\n")
    assert "Can it reach MRIQC_BACKFILL" in done.stderr
    assert not every_series(site.store)
    assert site.backfill(retrieve="move").stdout == "Series: 3 imported.\n"


def test_it_gives_up_on_a_pacs_that_keeps_failing(site, monkeypatch):
    monkeypatch.setattr(pacs, "MAX_FAILED_STUDIES", 2)
    done = site.backfill(retrieve="move", move_ae_title="UNLISTED")
    assert done.exit_code == 2 and "UNLISTED" in done.stderr and "Stopped after 2" in done.stderr


def test_a_move_to_the_nodes_own_title_is_refused(site):
    done = site.backfill(retrieve="move", move_ae_title="MRIQC")
    assert done.exit_code == 2 and "the node's own" in done.stderr


def test_a_pacs_that_is_down_or_does_not_know_the_node_is_named(site):
    down = site.backfill(port=free_port())
    assert down.exit_code == 2 and "cannot be reached: no connection" in down.stderr
    stranger = site.backfill(calling="STRANGER")
    assert stranger.exit_code == 2 and "Cannot list the studies" in stranger.stderr
