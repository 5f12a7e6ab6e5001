"""Provisional, final and reopened, on the real daemon."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.verdict import FindingKind
from tests.support.node import RunningNode
from tests.support.peers import Pacs
from tests.support.waiting import wait_for
from tests.support.wire import Wire


@pytest.fixture(scope="module")
def pacs():
    with Pacs() as pacs:
        yield pacs


@pytest.fixture(scope="module")
def node(tmp_path_factory, pacs):
    toml = f'{pacs.toml()}[logging]\nformat = "json"\n[http]\nurl = "http://qc.example"'
    with RunningNode(tmp_path_factory.mktemp("node"), toml, quiet_seconds=3) as node:
        yield node


@pytest.fixture
def good(flair):
    return Volume(flair.voxels[8:16], flair.affine)


def kinds(record):
    return [finding["kind"] for finding in record["findings"]]


def test_interleaved_scanners_with_an_association_an_image_get_one_result_each(node, pacs, good):
    bad = spoil(good, FindingKind.NOISE)
    one, two = (mr_series(bad, DeviceSerialNumber=serial) for serial in "AB")
    for pair in zip(one, reversed(two), strict=True):
        for instance in pair:
            assert node.send([instance], calling="ROUTER") == [0]
    first, second = (node.final(series[0].SeriesInstanceUID) for series in (one, two))
    assert first["instances"] == second["instances"] == 8
    assert first["score"] == second["score"]
    assert node.judge(one)["score"] == first["score"]
    for series, serial in ((one, "A"), (two, "B")):
        wait_for(lambda series=series: pacs.of_study(series[0].StudyInstanceUID))
        assert len(node.final(series[0].SeriesInstanceUID)["reports"]) == 1
        assert node.metric("mriqc_series_total", scanner=f"Simulated Simulated MR {serial}") == 1


def test_a_gap_is_a_fault_only_once_final_and_a_late_image_mends_it(node, pacs, good):
    instances = mr_series(good)
    series_uid, late = instances[0].SeriesInstanceUID, instances.pop(3)
    with Wire(node.dicom_port) as wire, Wire(node.dicom_port) as other:
        other.begin_store(b"\0\0")  # holds the sender's series open for as long as we look
        assert [wire.store(wire.encode(instance)) for instance in instances] == [0] * 7
        so_far = node.wait_until(
            series_uid, lambda r: r["stacks"] and r["stacks"][0]["slices"] >= 7
        )
        assert (so_far["status"], so_far["final"]) == ("passed", False)
        node.judge(mr_series(good))  # another sender's quiet period passes meanwhile
        assert not node.results()[series_uid]["final"]
    assert kinds(node.final(series_uid)) == ["incomplete"]
    wait_for(lambda: pacs.of_study(late.StudyInstanceUID))
    assert node.judge([late])["status"] == "passed"
    wait_for(lambda: len(pacs.of_study(late.StudyInstanceUID)) == 2)


def test_a_truncated_image_costs_only_itself_and_a_resend_mends_it(node, good):
    instances = mr_series(good)
    with Wire(node.dicom_port) as wire:
        for number, instance in enumerate(instances):
            assert wire.store(wire.encode(instance)[: -5000 if number == 4 else None]) == 0
    damaged = node.final(instances[0].SeriesInstanceUID)
    assert kinds(damaged) == ["incomplete"] and damaged["score"] is not None
    assert node.judge(instances)["status"] == "passed"


def test_a_series_that_cannot_be_assembled_fails_with_its_reason(node, good):
    record = node.judge(mr_series(good, PixelData=b"\0\0"))
    assert record["status"] == "failed" and record["reason"]
    assert record["score"] is None


def test_one_id_follows_a_series_through_the_json_log(node, good):
    record = node.judge(mr_series(spoil(good, FindingKind.NOISE)))

    def its_messages():
        lines = map(json.loads, node.log.splitlines())
        return [line["message"] for line in lines if line.get("series") == record["id"]]

    wait_for(lambda: len(its_messages()) == 4)
    assert its_messages() == [
        "Receiving from 'SCANNER' at 127.0.0.1",
        "Final verdict: flagged (noise)",
        "Made report 1",
        "Report 1 to PACS was delivered",
    ]


def test_the_first_run_prints_a_link_at_the_address_that_people_type(node):
    assert "Make the first administrator at http://qc.example/welcome/" in node.log


def test_the_listeners_process_never_loads_torch(node, good):
    node.judge(mr_series(good))
    assert "libtorch" in Path(f"/proc/{node.worker().pid}/maps").read_text()
    assert "libtorch" not in Path(f"/proc/{node.process.pid}/maps").read_text()


def test_a_second_node_on_the_same_data_is_refused(node):
    refused = run_serve(node.data_dir, 0, 0)
    assert refused == f"Error: Another node is already using the data directory {node.data_dir}.\n"


def test_a_port_in_use_is_named(node, tmp_path):
    for ports, what in (((node.dicom_port, 0), "DICOM"), ((0, node.http_port), "HTTP")):
        (line,) = run_serve(tmp_path, *ports).splitlines()
        assert f"{what} on 127.0.0.1 port {max(ports)}" in line and "in use" in line


def run_serve(data_dir, dicom_port, http_port):
    ports = ["--dicom-port", str(dicom_port), "--http-port", str(http_port)]
    command = [sys.executable, "-m", "mriqc_daemon", "serve", "--data-dir", data_dir, *ports]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    return done.stderr
