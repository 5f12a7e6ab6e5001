"""Runs a network for several series at once, as far as the device's memory allows."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import torch
from torch import Tensor

Network = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class _Request:
    network: Network
    batch: Tensor
    result: Future[Tensor] = field(default_factory=Future)

    def goes_with(self, other: "_Request") -> bool:
        return self.network == other.network and self.batch.shape[1:] == other.batch.shape[1:]


_waiting: list[_Request] = []
_device = threading.Lock()


def infer(network: Network, batch: Tensor) -> Tensor:
    """`network(batch)`, joined with the like batches that other threads brought while it waited.

    Nobody waits for company, so a lone series loses no time.
    """
    mine = _Request(network, batch)
    _waiting.append(mine)
    with _device:
        if not mine.result.done():
            _serve([request for request in _waiting.copy() if request.goes_with(mine)])
    return mine.result.result()


def _serve(requests: list[_Request]) -> None:
    for request in requests:
        _waiting.remove(request)
    batches = [request.batch for request in requests]
    try:
        outputs = _run(requests[0].network, batches)
    except Exception as error:  # noqa: BLE001
        for request in requests:
            request.result.set_exception(error)
    else:
        for request, output in zip(requests, outputs.split(list(map(len, batches))), strict=True):
            request.result.set_result(output)


def _run(network: Network, batches: list[Tensor]) -> Tensor:
    try:
        return network(torch.cat(batches) if len(batches) > 1 else batches[0])
    except torch.OutOfMemoryError:
        if len(batches) == 1 and len(batches[0]) == 1:
            raise
    # Out here the error, and the tensors that its traceback holds, are gone.
    batches = batches if len(batches) > 1 else list(batches[0].chunk(2))
    half = len(batches) // 2
    return torch.cat([_run(network, batches[:half]), _run(network, batches[half:])])
