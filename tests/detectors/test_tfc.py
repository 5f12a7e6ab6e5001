import numpy as np
import pytest
import torch
from skimage.metrics import structural_similarity

from mriqc_daemon.detectors.runtime import Schedule
from mriqc_daemon.detectors.tfc import Tfc, TfcSettings, augment, ssim_loss
from mriqc_daemon.imaging.preprocess import thumbnail
from tests.support.volumes import head


def thumbnails(seeds, side=128):
    return np.stack([thumbnail(head(seed, side=64), side) for seed in seeds])


@pytest.mark.parametrize("side", [128, 256])
def test_the_code_is_16_by_16_and_decodes_to_the_input_size(side):
    tfc = Tfc(TfcSettings(side=side))
    code = tfc.encoder(torch.zeros(1, 8, side, side))
    assert code.shape == (1, 1, 16, 16)
    assert tfc.decoder(code).shape == (1, 8, side, side)


@pytest.mark.parametrize("loss", ["mse", "ssim"])
def test_training_improves_the_reconstruction(loss):
    images = thumbnails([0])
    tfc = Tfc(TfcSettings(loss=loss, width=8, schedule=Schedule(40, 1, 5e-3)))

    def error():
        return np.abs(
            tfc.decoder(tfc.encoder(torch.tensor(images))).detach().numpy() - images
        ).mean()

    before = error()
    tfc.fit(images)
    assert error() < 0.75 * before


def test_the_count_is_of_values_within_two_deviations():
    images, tfc = thumbnails([0]), Tfc(TfcSettings())
    tfc.mean = tfc.encoder(torch.tensor(images)).detach().flatten()
    tfc.mean[:10] += 2.1
    tfc.mean[10:15] -= 2.1
    tfc.mean[15:100] += 1.9
    assert tfc.score(images).tolist() == [241]


def test_the_ssim_loss_agrees_with_scikit_image():
    first, second = thumbnails([0, 1])[:, 4]
    expected = structural_similarity(first, second, data_range=1, use_sample_covariance=False)
    loss = ssim_loss(torch.tensor(first)[None], torch.tensor(second)[None])
    assert 1 - loss.item() == pytest.approx(expected, abs=1e-4)


def test_augmentation_applies_the_shift_and_gain_it_is_given():
    images = torch.tensor(thumbnails([0]))
    moved = augment(images, torch.tensor([[0, 4 / 64, 0, 0, 0.1]]))
    np.testing.assert_allclose(moved[..., :-4], 1.1 * images[..., 4:], atol=1e-4)


def test_the_papers_threshold_flags_the_lowest_twentieth_of_the_training_set():
    images, tfc = thumbnails([0] * 20), Tfc(TfcSettings(width=4))
    images[7] *= 1000
    flagged = tfc.score(images) < tfc.paper_threshold(images)
    assert np.flatnonzero(flagged).tolist() == [7]
