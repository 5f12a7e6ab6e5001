import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from mriqc_daemon.detectors import batching
from tests.support.waiting import wait_for


def test_series_that_wait_share_a_batch_and_each_gets_its_own_answer():
    sizes, resume = [], threading.Event()

    def double(batch):
        sizes.append(len(batch))
        resume.wait(60)
        return 2 * batch

    batches = [torch.rand(count, width) for count, width in ((1, 4), (2, 4), (3, 4), (4, 9))]
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(batching.infer, double, batches[0])]
        wait_for(lambda: sizes)
        answers += [pool.submit(batching.infer, double, batch) for batch in batches[1:]]
        wait_for(lambda: len(batching._waiting) == 3)
        resume.set()
    assert sorted(sizes) == [1, 4, 5]
    assert all(torch.equal(a.result(), 2 * b) for a, b in zip(answers, batches, strict=True))


def fitting(most):
    def network(batch):
        if len(batch) > most:
            raise torch.OutOfMemoryError
        return batch + 1

    return network


def test_running_out_of_memory_splits_the_batch():
    batch = torch.arange(37.0).view(-1, 1)
    assert torch.equal(batching.infer(fitting(3), batch), batch + 1)


def test_one_image_that_does_not_fit_is_an_error():
    with pytest.raises(torch.OutOfMemoryError):
        batching.infer(fitting(0), torch.zeros(4, 1))
