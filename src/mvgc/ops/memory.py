"""Refuse work that cannot fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from mvgc.errors import require

# Inside a container, the machine's free memory says nothing about what may be used.
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(needed: float, cure: str, device: torch.device | None = None) -> None:
    free = torch.cuda.mem_get_info(device)[0] if device and device.type == "cuda" else free_memory()
    require(
        needed <= free, f"This needs about {needed / 1e9:,.1f} GB, and {free / 1e9:.1f} GB is free. {cure}"
    )


def free_memory() -> float:
    """In bytes: the least that the machine, a container's limit and `ulimit -v` leave."""
    process = psutil.Process()
    used, rooms = process.memory_info(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        rooms.append(int(CONTAINER_LIMIT.read_text()) - used.rss)
    if psutil.LINUX and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        rooms.append(limit - used.vms)
    return max(0, min(rooms))
