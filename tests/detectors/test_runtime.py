import pytest
import torch

from mriqc_daemon.detectors.runtime import choose_device, dump_weights, load_weights
from mriqc_daemon.records.errors import UserError


def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == "cpu"
    with pytest.raises(UserError, match="no GPU"):
        choose_device("cuda")


def test_a_gpu_is_used_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name) for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.parametrize(
    "weights", [b"rubbish", dump_weights(torch.nn.Linear(2, 3))], ids=["rubbish", "other"]
)
def test_foreign_weights_are_refused(weights):
    with pytest.raises(ValueError, match="do not fit"):
        load_weights(torch.nn.Linear(2, 2), weights)
