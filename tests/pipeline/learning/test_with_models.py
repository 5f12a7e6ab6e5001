"""The parts that need torch, with one tiny baseline of generated heads."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from mriqc_daemon.assessment.baseline import save_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.detectors.artefact import ArtefactDetector
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.pipeline.inputs import read_instances
from mriqc_daemon.pipeline.jobs import Job
from mriqc_daemon.pipeline.judge import judge
from mriqc_daemon.pipeline.learning import acceptance, files
from mriqc_daemon.pipeline.learning.offers import Offer, Offers, Usage
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.baseline import PLAIN, Rate, Role, Scope
from mriqc_daemon.records.protocol import signature
from mriqc_daemon.store import baselines, references
from tests.support.baselines import tiny_baseline
from tests.support.node import run
from tests.support.volumes import head, scan_of


def small(seed):
    return head(seed, slices=3, side=96)


@pytest.fixture(scope="module")
def assessor():
    return Assessor("cpu")


@pytest.fixture(scope="module")
def baseline(assessor):
    return tiny_baseline([assessor.reference(scan_of(small(i)), str(i)) for i in range(21)])


@pytest.fixture
def job(tmp_path, baseline):
    def job(whole=True, scope=None, offered=True, **attributes):
        instances = []
        for number, instance in enumerate(mr_series(small(50), **attributes)):
            instance.save_as(tmp_path / f"{number}.dcm")
            instances.append((tmp_path / f"{number}.dcm", instance.SOPClassUID))
        scan = read_instances(instances)
        save_baseline(baseline, tmp_path / "baseline")
        offer = Offer(7, tmp_path / "baseline", scope or Scope(software=("1.0",), slices=3))
        anchors = {1: signature(scan.acquisition, scan.stacks)}
        offers = Offers(anchors, {1: offer} if offered else {}, wants_reference=True)
        return Job(tuple(instances), tmp_path, whole, offers)

    return job


def test_one_pass_of_the_network_gives_verdict_and_reference(assessor, baseline, job, monkeypatch):
    calls, inspect = [], ArtefactDetector.inspect
    monkeypatch.setattr(ArtefactDetector, "inspect", lambda *a: calls.append(1) or inspect(*a))
    due = job()
    judgement = judge(assessor, due)
    assert (judgement.verdict.baseline, judgement.usage, calls) == (baseline.label, Usage(7), [1])
    reduced = files.read_reduced(due.folder / files.THUMBNAILS)
    expected = assessor.reference(read_instances(due.instances), "")
    np.testing.assert_allclose(reduced.statistics, expected.statistics, atol=1e-4)
    assert files.read_specimen(due.folder / files.SPECIMEN).voxels.shape == (3, 96, 96)


def test_a_damaged_baseline_is_reported_and_the_shipped_model_judges(assessor, baseline, job):
    due = job()
    (due.folder / "baseline" / "tfc.safetensors").write_bytes(b"rot")
    judgement = judge(assessor, due)
    assert judgement.verdict.score is not None
    assert judgement.verdict.baseline != baseline.label
    assert judgement.usage.baseline_id is None
    assert "damaged" in judgement.usage.unusable[1]


def test_a_baseline_does_not_judge_new_software_or_half_a_series(assessor, job):
    assert judge(assessor, job(SoftwareVersions="2.0")).usage == Usage()
    early = judge(assessor, job(whole=False, scope=Scope(slices=30)))
    assert (early.usage, early.withheld) == (Usage(), True)
    assert judge(assessor, job(whole=True, scope=Scope(slices=30))).usage == Usage(7)


@pytest.mark.parametrize("attributes", [{"ScanningSequence": "EP"}, {"PixelSpacing": [4, 4]}])
def test_what_only_a_baseline_can_judge_is_learnt_from_once_it_is_whole(assessor, job, attributes):
    due = job(whole=False, offered=False, **attributes)
    early = judge(assessor, due)
    assert (early.verdict.status, early.withheld) == ("not_checked", True)
    assert not (due.folder / files.THUMBNAILS).exists()
    assert not judge(assessor, replace(due, whole=True)).withheld
    assert files.read_reduced(due.folder / files.THUMBNAILS)


def test_a_localizer_has_no_protocol_and_leaves_no_reference(assessor, job):
    due = job(ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], SeriesDescription="localizer")
    assert judge(assessor, due).usage is None
    assert not (due.folder / files.THUMBNAILS).exists()


def scan(clinic, assessor, seed):
    reference = assessor.reference(scan_of(small(seed)), "")
    reduced = files.Reduced(reference.thumbnails, reference.statistics, reference.network)
    return clinic.scan(reduced=reduced, volume=small(seed))


@pytest.fixture
def examine(clinic, assessor, baseline, monkeypatch):
    """Given by series ID how many thresholds the baseline scores. Every fourth is held out."""

    def examine(excess):
        kept = clinic.read(references.usable, 1)
        examiner = acceptance.Examiner(assessor, files.Folders(clinic.store.root), kept)
        monkeypatch.setattr(examiner, "_excess", lambda each, _: excess.get(each.series_id, 0))
        monkeypatch.setattr(acceptance, "MOST_SPECIMENS", 0)
        assert len(examiner.teaching_set) == 30
        return examiner.examine(baseline, ())

    return examine


def test_only_a_few_gross_outliers_are_excused_and_the_report_says_so(clinic, examine):
    clinic.scan_many(40)
    with clinic.store.write() as db:
        db.execute("UPDATE series SET status = 'not_checked'")
    outcome = examine({1: 9, 2: 1.2, 4: 9, 8: 8, 12: 7, 16: 1.2})
    assert [i for i, role in sorted(outcome.roles.items()) if role is Role.OUTLIER] == [1, 4, 8]
    clinic.train(outcome.acceptance)
    report = " ".join(run("baselines", "report", 1, "--data-dir", clinic.store.root).stdout.split())
    assert "flagged 4 of 10 (40%) Of those, taken to be bad 2" in report
    assert "False alarms in the rest 2 of 8 (25%)" in report


def test_up_to_a_third_that_were_flagged_already_are_no_new_alarms(clinic, examine):
    clinic.scan_many(40, flagged=True)
    report = examine({4: 9, 8: 1.3, 12: 1.2, 16: 1.1, 20: 0.9}).acceptance
    assert (report.false_alarms, report.excused) == (Rate(1, 7), 3)


def test_a_series_that_passed_or_was_cleared_is_never_excused(clinic, examine):
    clinic.scan_many(4)
    clinic.scan_many(36, flagged=True)
    clinic.answer(8, Choice.NOTHING_WRONG)
    report = examine({4: 9, 8: 9}).acceptance
    assert (report.false_alarms, report.excused) == (Rate(2, 10), 0)


def test_export_and_import(clinic, assessor, baseline, tmp_path, monkeypatch):
    monkeypatch.setattr(acceptance, "MOST_SPECIMENS", 1)
    for seed in range(8):
        scan(clinic, assessor, seed)
    save_baseline(baseline, tmp_path / "in")
    site = ("--data-dir", clinic.store.root)
    assert baseline.label in run("baselines", "import", 1, tmp_path / "in", *site).stdout
    assert clinic.states() == ["candidate"]
    report = clinic.read(baselines.by_id, 1).acceptance
    assert report.false_alarms.of + report.outliers == 8
    assert report.found(PLAIN).of == 7
    assert report.found(PLAIN).hits > 0

    assert run("baselines", "export", 1, "--out", tmp_path / "out", *site).exit_code == 0
    exported = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert exported == {path.name: path.read_bytes() for path in (tmp_path / "in").iterdir()}

    shutil.copy(tmp_path / "out" / "tfc.safetensors", tmp_path / "out" / "icocc.safetensors")
    refused = run("baselines", "import", 1, tmp_path / "out", *site)
    assert (refused.exit_code, clinic.states()) == (2, ["candidate"])
    run("baselines", "approve", 1, *site)
    assert clinic.judged_by() == 1
