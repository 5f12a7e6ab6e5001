from dataclasses import replace

import numpy as np
import pytest
import torch

from mriqc_daemon.detectors.icocc import Icocc, IcoccSettings, perturbations
from mriqc_daemon.detectors.runtime import Schedule

SMALL = IcoccSettings((3, 18, 24), widths=(16, 16), stride=2, schedule=Schedule(60, 36, 1e-2))


def spots(count, row, seed=0):
    images = np.random.default_rng(seed).random((count, *SMALL.shape), np.float32) / 10
    images[:, :, row : row + 5, 4:9] = 1
    return images


def test_the_shifts_wrap_around_in_steps_of_a_sixth():
    image = np.arange(64 * 32).reshape(64, 32)
    shifted = image.ravel()[perturbations(64, 32, rotate=False)]
    expected = [np.roll(image, (10 * y, 5 * x), (0, 1)) for y in range(6) for x in range(6)]
    np.testing.assert_array_equal(shifted, expected)


def test_r1t36_adds_the_shifts_of_the_turned_image():
    table = perturbations(12, 12, rotate=True)
    assert len(table.unique(dim=0)) == 72
    np.testing.assert_array_equal(table[36], np.rot90(table[0]))
    with pytest.raises(ValueError, match="square"):
        perturbations(12, 18, rotate=True)


def test_the_score_is_the_papers_sum_of_log_probabilities():
    icocc, images = Icocc(SMALL), spots(2, 3)
    shifts = [np.roll(images[1], (3 * y, 4 * x), (1, 2)) for y in range(6) for x in range(6)]
    matrix = icocc.network(torch.tensor(np.array(shifts))).log_softmax(1)
    assert icocc.score(images)[1] == pytest.approx(matrix.trace().item(), rel=1e-5)


def test_it_tells_its_class_from_another_at_any_size_and_channel_count():
    icocc = Icocc(SMALL)
    icocc.fit(spots(10, 3))
    assert icocc.score(spots(5, 3, seed=1)).min() > icocc.score(spots(5, 10, seed=2)).max()


def test_the_seed_alone_decides_the_result():
    def trained(seed):
        icocc = Icocc(replace(SMALL, schedule=Schedule(2, 8, 1e-2)), seed)
        icocc.fit(spots(3, 3))
        return icocc.score(spots(1, 3))[0]

    assert trained(1) == trained(1) != trained(2)


def test_images_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="expected images"):
        Icocc(SMALL).score(np.zeros((1, 3, 24, 18), np.float32))
