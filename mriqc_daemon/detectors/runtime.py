"""What the networks share: where they run, how they are seeded and how weights are kept."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from mriqc_daemon.records.errors import UserError

MODELS = Path(__file__).parent.parent / "models"

Tick = Callable[[], None]
"""Called after each training step."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    anneal: bool = True
    """Lowers the rate to zero over the second half, so that separate runs end much alike."""

    def rate_at(self, step: int) -> float:
        return self.learning_rate * (min(1, 2 - 2 * step / self.steps) if self.anneal else 1)


def choose_device(wanted: str) -> str:
    """`cpu` or `cuda`, given either of those or `auto`."""
    if wanted == "cpu":
        return wanted
    if wanted not in ("auto", "cuda"):
        raise UserError(f"Unknown device {wanted!r}: choose auto, cpu or cuda.")
    if torch.cuda.is_available():
        # Convolutions would otherwise round to TF32, which is not shown to keep the CPU's verdicts.
        torch.backends.cudnn.allow_tf32 = False
        return "cuda"
    if wanted == "cuda":
        raise UserError("The device is set to cuda, but PyTorch finds no GPU.")
    return "cpu"


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch's CPU generator, which makes every draw so that all devices train alike."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def minimise(
    network: nn.Module, loss: Callable[[Tensor], Tensor], items: int, schedule: Schedule, tick: Tick
) -> None:
    """Runs Adam. `loss` is given each batch as indices, from a new shuffle every epoch."""
    draws = schedule.batch * schedule.steps
    order = torch.cat([torch.randperm(items) for _ in range(math.ceil(draws / items))])
    optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    network.train()
    for step, picks in enumerate(order[:draws].split(schedule.batch)):
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        optimiser.zero_grad()
        loss(picks).backward()
        optimiser.step()
        tick()
    network.eval()


def dump_weights(network: nn.Module) -> bytes:
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return safetensors.torch.save(tensors)


def load_weights(network: nn.Module, weights: bytes) -> None:
    """Raises ValueError if they are damaged or belong to another network."""
    try:
        network.load_state_dict(safetensors.torch.load(weights))
    except (SafetensorError, RuntimeError) as error:
        raise ValueError("the weights do not fit the network") from error
    network.eval()
