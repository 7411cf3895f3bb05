"""The steps that mixed precision would spoil: sums over many nodes, distances and solvers."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor

P = ParamSpec("P")
T = TypeVar("T")


def full_precision(function: Callable[P, T]) -> Callable[P, T]:
    """Under autocast, run `function` without it, on float32 copies of its half-precision arguments."""

    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> T:
        for device_type in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device_type):
                with torch.autocast(device_type, enabled=False):
                    return function(*map(_widened, arguments), **options)
        return function(*arguments, **options)

    return guarded


def _widened(value: Any) -> Any:
    is_half = isinstance(value, Tensor) and value.dtype in (torch.bfloat16, torch.float16)
    return value.float() if is_half else value
