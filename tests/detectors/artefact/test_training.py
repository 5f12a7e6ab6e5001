import numpy as np
import pytest
import torch
from click.testing import CliRunner

from mriqc_daemon.detectors.artefact import ArtefactDetector
from mriqc_daemon.detectors.artefact.network import DETAIL_KINDS, ArtefactNetwork, LayoutBranch
from mriqc_daemon.detectors.artefact.training import Library, bodies, detail, layout
from mriqc_daemon.detectors.artefact.training.descent import descend
from mriqc_daemon.imaging.faults import tissue_signal
from mriqc_daemon.records.verdict import FindingKind as Kind
from scripts.train_artefact import main
from tests.support.volumes import head, save_nifti


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    for seed, source in enumerate(("north", "south")):
        (folder / source).mkdir()
        save_nifti(head(seed, slices=13, side=96), folder / source / "head.nii")
    (folder / "index.csv").write_text("file,anatomy\nnorth/head.nii,brain\nsouth/head.nii,brain\n")
    return folder


def test_a_source_can_be_held_out(folder):
    assert list(Library.read(folder, ["north"]).sources) == ["south"]
    result = CliRunner().invoke(main, [str(folder), "--hold-out", "east"])
    assert "has no source east" in result.output


def test_the_command_is_decided_by_its_seed(folder, tmp_path):
    def version(seed):
        out = tmp_path / "weights"
        options = f"--seed {seed} --detail-steps 1 --layout-steps 1".split()
        CliRunner().invoke(main, [str(folder), "--out", str(out), *options], catch_exceptions=False)
        return ArtefactDetector.load(out).version

    assert version(0) == version(0) != version(1)


def test_only_spoilt_versions_have_targets(folder):
    library, rng = Library.read(folder), np.random.default_rng(0)
    examples = [detail.example(library, rng) for _ in range(12)]
    motion = DETAIL_KINDS.index(Kind.MOTION)
    assert all(each.images.isfinite().all() and not each.targets[0].any() for each in examples)
    assert all(
        each.targets[1].amax(dim=(1, 2)).nonzero().tolist() == [[motion]] for each in examples
    )
    images, _, slices = map(
        torch.stack, zip(*(layout.example(library, rng) for _ in range(30)), strict=True)
    )
    assert images.isfinite().all()
    assert slices[:, :3].amax(dim=0).tolist() == [[0, 0, 0, 0, 1], [1, 0, 0, 0, 1], [0, 1, 0, 0, 1]]


def test_drawn_bodies_are_scaled_like_real_ones_and_all_differ():
    rng, voxels = np.random.default_rng(0), head().voxels
    drawn = [bodies.body(rng, bodies.close_up(rng, voxels, 64)) for _ in range(30)]
    assert all(each.min() >= 0 and tissue_signal(each) == pytest.approx(1) for each in drawn)
    likeness = np.corrcoef([each.ravel() for each in drawn])
    assert likeness[np.triu_indices(30, 1)].mean() < 0.3


def test_descent_fits_a_batch():
    torch.manual_seed(0)
    branch, images, targets = LayoutBranch(), torch.rand(2, 64, 64), torch.rand(2, 5, 8, 8)
    losses = list(descend(branch, lambda: (branch(images) - targets).square().mean(), 40))
    assert losses[-1] < losses[0] / 5


def test_freezing_changes_no_output():
    torch.manual_seed(0)
    network, images = ArtefactNetwork(), torch.rand(2, 64, 64)
    network.detail(images)
    before = network.eval().detail(images)
    network.freeze()
    torch.testing.assert_close(network.detail(images), before, atol=1e-4, rtol=0)
