import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits

from benchmarks import one_class
from benchmarks.rivals import RIVALS, best_setting, dcgan, mrqy
from mriqc_daemon.assessment.evaluation.figures import auc
from mriqc_daemon.detectors.runtime import Schedule, seeded


@pytest.fixture(scope="module")
def digits():
    images, labels = load_digits(n_class=2, return_X_y=True)
    return (images[:40].reshape(-1, 8, 8) * 15).astype(np.uint8), labels[:40]


@pytest.mark.parametrize(
    ("own", "trained", "tested"), [(1500, 1000, 333), (700, 367, 333), (9, 5, 4)]
)
def test_the_split_has_the_papers_sizes_and_no_overlap(own, trained, tested):
    numbers = np.arange(4000, dtype=np.float32)
    data = one_class.split(numbers, numbers < own, np.random.default_rng(0))
    assert (len(data.train), (~data.odd).sum(), data.odd.sum()) == (trained, tested, 1667)
    assert data.train.max() < data.test[data.odd].min()
    assert not set(data.train.ravel()) & set(data.test.ravel())


def test_the_last_line_has_an_auc_for_each_class(digits, tmp_path, monkeypatch):
    monkeypatch.setattr(one_class, "WIDTHS", (16, 16))
    monkeypatch.setattr(one_class, "PAPER_SCHEDULE", Schedule(1, 36, 1e-2))
    np.savez(tmp_path / "digits.npz", images=digits[0], labels=digits[1])
    arguments = [str(tmp_path / "digits.npz"), "--steps", "60", "--supervised"]
    output = CliRunner().invoke(one_class.main, arguments, catch_exceptions=False).stdout
    results = json.loads(output.splitlines()[-1])
    assert np.shape([results["icocc"], results["supervised"]]) == (2, 2)
    assert np.mean(results["icocc"]) > 0.85
    assert np.mean(results["supervised"]) > 0.85


@pytest.mark.parametrize("name", RIVALS)
def test_each_rival_tells_a_zero_from_a_one(digits, name, monkeypatch):
    monkeypatch.setattr(dcgan, "EPOCHS", 10)
    data = one_class.split(digits[0], digits[1] == 0, np.random.default_rng(0))
    with seeded(0):
        scores = RIVALS[name](data.train, data.test)
    assert auc(data.odd, best_setting(scores, data.odd)) > 0.85


def test_the_outlier_scores_for_mrqy_bear_missing_and_constant_metrics():
    train, test = np.random.default_rng(0).normal(size=(2, 30, 5))
    train[:, 0], train[3, 1], test[4, 1] = 0, np.inf, np.nan
    test[:, 0] = 0
    test[7, 1:] = 20
    assert mrqy.score(train, test).argmax(1).tolist() == [7, 7, 7]
