"""Seeded randomness that leaves the caller's random state as it was."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def random_state(device: torch.device) -> list[Tensor]:
    """The state of the CPU's stream and, on an accelerator, of its stream too."""
    own = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return [torch.get_rng_state(), *own]


def set_random_state(state: list[Tensor], device: torch.device) -> None:
    torch.set_rng_state(state[0].cpu())
    if device.type != "cpu" and len(state) > 1:
        torch.get_device_module(device).set_rng_state(state[1].cpu(), device)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    before = random_state(device)
    set_random_state([torch.Generator(on).manual_seed(seed).get_state() for on in ("cpu", device)], device)
    try:
        yield
    finally:
        set_random_state(before, device)


def keep_mask(like: Tensor, drop: float) -> Tensor:
    """Ones, with each entry zero with probability `drop`: several times faster than `bernoulli_` on a CPU."""
    # Each 64-bit draw is four 16-bit ones.
    draws = torch.empty(like.numel() // 4 + 1, dtype=torch.int64, device=like.device).random_(-(2**63), None)
    uniform = draws.view(torch.int16)[: like.numel()].view(like.shape)
    return uniform.to(like.dtype).ge_(drop * 2**16 - 2**15)


def dropout(x: Tensor, drop: float, training: bool) -> Tensor:
    return x * keep_mask(x, drop).div_(1 - drop) if training and drop else x
