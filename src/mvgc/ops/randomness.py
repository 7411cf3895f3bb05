"""A fit's own random numbers. Whatever draws passes `generator=stream(device)`, so threads do not meet."""

import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import torch
from torch import Generator, Tensor, nn

CPU = torch.device("cpu")
# The CPU's stream and, on an accelerator, its stream too.
_streams: ContextVar[tuple[Generator, ...]] = ContextVar("streams", default=())
_GLOBAL_STREAMS_IN_USE = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device, globally: bool = False) -> Iterator[None]:
    """New streams for this thread. `globally` borrows torch's own instead, and restores them after."""
    devices = [CPU] + [device] * (device.type != "cpu")
    with ExitStack() as stack:
        if globally:
            stack.enter_context(_GLOBAL_STREAMS_IN_USE)
            streams = tuple(map(_global_stream, devices))
            for generator in streams:
                stack.callback(generator.set_state, generator.get_state())
        else:
            streams = tuple(map(Generator, devices))
        for generator in streams:
            generator.manual_seed(seed)
        stack.callback(_streams.reset, _streams.set(streams))
        yield


def stream(device: torch.device | None = None) -> Generator | None:
    """What to draw from on this device. Outside `seeded` it is None, which to torch means its global one."""
    kind = "cpu" if device is None else device.type
    return next((generator for generator in _streams.get() if generator.device.type == kind), None)


def random_state() -> list[Tensor]:
    return [generator.get_state() for generator in _streams.get()]


def set_random_state(state: list[Tensor]) -> None:
    for generator, own in zip(_streams.get(), state, strict=False):
        generator.set_state(own.cpu())


def permutation(size: int, device: torch.device) -> Tensor:
    return torch.randperm(size, generator=stream(device), device=device)


def normal_like(x: Tensor) -> Tensor:
    return torch.empty_like(x).normal_(generator=stream(x.device))


def glorot(*shape: int) -> Tensor:
    return nn.init.xavier_uniform_(torch.empty(shape), generator=stream())


class Linear(nn.Linear):
    """torch's layer with its usual start, drawn from the fit's stream."""

    def reset_parameters(self) -> None:
        nn.init.kaiming_uniform_(self.weight, a=math.sqrt(5), generator=stream())
        bound = 1 / math.sqrt(self.in_features)
        nn.init.uniform_(self.bias, -bound, bound, generator=stream())


def keep_mask(like: Tensor, drop: float) -> Tensor:
    """Ones, with each entry zero with probability `drop`: several times faster than `bernoulli_` on a CPU."""
    # Each 64-bit draw is four 16-bit ones.
    draws = torch.empty(like.numel() // 4 + 1, dtype=torch.int64, device=like.device)
    uniform = draws.random_(-(2**63), None, generator=stream(like.device)).view(torch.int16)[: like.numel()]
    return uniform.view(like.shape).float().ge_(drop * 2**16 - 2**15).to(like.dtype)


def dropout(x: Tensor, drop: float, training: bool) -> Tensor:
    return x * keep_mask(x, drop).div_(1 - drop) if training and drop else x


def _global_stream(device: torch.device) -> Generator:
    if device.type == "cpu":
        return torch.default_generator
    torch.cuda.init()
    return torch.cuda.default_generators[device.index or 0]
