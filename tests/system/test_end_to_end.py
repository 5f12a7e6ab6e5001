"""Scanner to verdict to PACS, between independent peers."""

import json
import subprocess
from io import BytesIO

from pydicom import dcmread

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.records.verdict import FindingKind
from tests.support.node import RunningNode, get, run
from tests.support.orthanc import running_orthanc
from tests.support.peers import save, storescu
from tests.support.tools import tool
from tests.support.waiting import wait_for

SAME_THROUGH_CHECK = ("status", "reason", "instances", "stacks", "score", "findings", "detectors")


def test_a_real_series_from_storescu_is_scored_reported_to_orthanc_and_counted(
    tmp_path, corpus, flair
):
    head = corpus / "siemens_t1_2d_sag_head"
    noisy = mr_series(spoil(flair, FindingKind.NOISE), PatientName="Noisy^One", PatientID="N4242")
    with running_orthanc(tmp_path) as orthanc:
        destination = f'ae_title = "ORTHANC"\nhost = "127.0.0.1"\nport = {orthanc.dicom_port}'
        with RunningNode(tmp_path, f'[[destinations]]\n{destination}\nsend = "all"') as node:
            storescu(node.dicom_port, "+sd", "+r", head, save(noisy, tmp_path / "noisy"))
            wait_for(lambda: node.metric("mriqc_reports_delivered_total") == 2)
            good, bad = node.results().values()
            assert node.metric("mriqc_images_total", outcome="stored") == 35 + len(noisy)
            assert node.metric("mriqc_series_total", outcome="passed") == 1
            assert node.metric("mriqc_series_total", outcome="flagged") == 1
            assert node.metric("mriqc_tfc_score_count") == 2
            assert node.metric("mriqc_icocc_score_count") == 2
            assert node.metric("mriqc_time_to_verdict_seconds_count") >= 2
            assert node.metric("mriqc_worker_device") == 1
            assert node.metric("mriqc_outbox_depth") == node.metric("mriqc_queue_depth") == 0
            public = get(f"{node.url}/metrics")[1] + node.log
            assert node.stop() == 0
        files = [orthanc.rest(f"/instances/{id}/file") for id in orthanc.rest("/instances")]

    assert (good["status"], good["source"], good["instances"]) == ("passed", "STORESCU", 35)
    assert all(good["detectors"].values())
    assert (bad["status"], bad["findings"][0]["kind"]) == ("flagged", "noise")
    assert "Noisy" not in public and "N4242" not in public
    assert node.data_dir.stat().st_mode & 0o077 == 0
    reports = {dcmread(BytesIO(file)).StudyInstanceUID: file for file in files}
    assert reports.keys() == {good["study_instance_uid"], bad["study_instance_uid"]}
    for file in reports.values():
        (tmp_path / "report.dcm").write_bytes(file)
        checked = subprocess.run([tool("dciodvfy"), tmp_path / "report.dcm"], capture_output=True)
        assert b"EnhancedSR" in checked.stderr and b"Error" not in checked.stderr
        dumped = subprocess.check_output([tool("dsrdump"), tmp_path / "report.dcm"])
        assert b"UNVERIFIED" in dumped


def test_every_vendor_case_gets_the_same_outcome_over_c_store_as_through_check(
    tmp_path, corpus, real_data
):
    cases = json.loads((real_data / "dicom-expected.json").read_text())["cases"]
    expected = [series for case in cases.values() for series in case["series"]]
    mr = {series["series_instance_uid"] for series in expected if series["is_mr_image_series"]}
    with RunningNode(tmp_path) as node:
        for name in cases:
            # Unlike storescu, dcmsend offers each file in the syntax that it has.
            address = ["-aec", "MRIQC", "127.0.0.1", str(node.dicom_port)]
            subprocess.run(
                [tool("dcmsend"), "-dn", "-nuc", "+sd", "+r", *address, corpus / name], check=True
            )
        wait_for(lambda: all(record["final"] for record in node.results().values()), 280)
        received = node.results()
        assert node.metric("mriqc_report_failures_total") == 0
    lines = run("check", "--json", corpus).stdout.splitlines()
    checked = {record["series_instance_uid"]: record for record in map(json.loads, lines)}
    assert checked.keys() == {series["series_instance_uid"] for series in expected}
    assert mr <= received.keys()
    assert {checked[uid]["status"] for uid in checked.keys() - mr} == {"not_checked"}
    for uid, record in received.items():
        assert record["status"] != "failed"
        for key in SAME_THROUGH_CHECK:
            assert record[key] == checked[uid][key]
