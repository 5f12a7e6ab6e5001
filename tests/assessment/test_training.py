from dataclasses import replace

import numpy as np
import pytest

from benchmarks.compare import clinical_halves, thumbnails
from benchmarks.gross_faults import REQUIRED_AUC, separation
from mriqc_daemon.assessment import training
from mriqc_daemon.assessment.training import build_baseline, patient_folds
from mriqc_daemon.detectors.icocc import Icocc, IcoccSettings
from mriqc_daemon.detectors.runtime import Schedule
from mriqc_daemon.detectors.tfc import Tfc, TfcSettings
from mriqc_daemon.records.errors import UserError
from tests.support.baselines import tiny_baseline, tiny_recipe


def test_too_few_series_or_patients(references):
    with pytest.raises(UserError, match=r"at least 20 .* found 19"):
        tiny_baseline(references[:19])
    with pytest.raises(UserError, match=r"patients; found 1\."):
        tiny_baseline([replace(each, patient="same") for each in references])


def test_references_of_two_networks_do_not_mix(references):
    with pytest.raises(UserError, match="different versions"):
        tiny_baseline([replace(references[0], network="older"), *references[1:]])


def test_a_patient_stays_in_one_fold():
    folds = patient_folds([str(i % 12) for i in range(36)], seed=3).reshape(3, 12)
    assert (folds == folds[0]).all()
    assert np.bincount(folds[0]).tolist() == [4, 4, 4]


def test_the_seed_decides_the_baseline_and_progress_reaches_the_end(references, baseline):
    shares = []
    assert (
        build_baseline(references, "tiny", tiny_recipe(), shares.append).version == baseline.version
    )
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_scores_are_out_of_sample_and_a_bad_tenth_is_not_trained_on(references, monkeypatch):
    class Spy(Tfc):
        def fit(self, images, tick):
            super().fit(images, tick)
            self.seen = {image.tobytes() for image in images}

        def score(self, images):
            assert images[0].tobytes() not in self.seen
            return super().score(images)

    monkeypatch.setattr(training, "Tfc", Spy)
    first, second = references[:2]
    bad = [
        replace(first, thumbnails=1 - first.thumbnails),
        replace(second, thumbnails=np.ones_like(second.thumbnails)),
    ]
    patients = [each.patient for each in references]
    seed = next(seed for seed in range(99) if len(set(patient_folds(patients, seed)[:2])) == 1)
    built = tiny_baseline([*bad, *references[2:]], seed=seed)
    assert built.profile.outliers == 2
    assert built.tfc.seen == {
        each.thumbnails.astype(np.float32).tobytes() for each in references[2:]
    }


def test_each_paper_alone_sees_noise_and_shifts_in_clinical_images(real_data):
    train, good = clinical_halves(real_data)
    tfc = Tfc(TfcSettings(schedule=Schedule(40, 4, 3e-3), pool_sample=256))
    icocc = Icocc(IcoccSettings(widths=(16, 32, 64), schedule=Schedule(150, 32, 4e-3)))
    for detector in tfc, icocc:
        detector.fit(thumbnails(train))
    assert np.min(list(separation(tfc, icocc, good).values())) >= REQUIRED_AUC
