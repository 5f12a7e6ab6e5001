"""The training loop.

Convolutions take orthogonalised momentum steps (Muon, Jordan et al. 2024), which learn more from
each example than Adam does; that matters when training must fit in minutes of one core.
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

KERNEL_RATE = 0.02
OTHER_RATE = 0.006
MOMENTUM = 0.9
WEIGHT_DECAY = 0.03
WARM_UP_STEPS = 30


def descend(branch: nn.Module, loss: Callable[[], Tensor], steps: int) -> Iterator[float]:
    """Trains `branch`, yielding the loss after each step."""
    branch.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    named = dict(branch.named_parameters())
    kernels = [named.pop(name) for name in list(named) if name.endswith("conv.weight")]
    velocities = [torch.zeros_like(kernel) for kernel in kernels]
    adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.99), weight_decay=0)
    for step in range(steps):
        pace = min((step + 1) / WARM_UP_STEPS, 1, (1 - step / steps) / 0.7)
        branch.zero_grad()
        value = loss()
        value.backward()
        adam.param_groups[0]["lr"] = OTHER_RATE * pace
        adam.step()
        for kernel, velocity in zip(kernels, velocities, strict=True):
            _step_kernel(kernel, velocity, KERNEL_RATE * pace)
        yield value.item()
    branch.eval()


@torch.no_grad()
def _step_kernel(kernel: Tensor, velocity: Tensor, rate: float) -> None:
    assert kernel.grad is not None
    velocity.lerp_(kernel.grad, 1 - MOMENTUM)
    direction = _orthogonalise(kernel.grad.lerp(velocity, MOMENTUM).flatten(1))
    kernel.mul_(1 - rate * WEIGHT_DECAY).sub_(direction.view(kernel.shape), alpha=rate)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which push every singular value towards 1."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
