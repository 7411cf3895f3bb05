"""Refuse a run that cannot fit in memory, before it starts."""

import psutil

from mvgc.data.batch import GraphBatch
from mvgc.errors import require
from mvgc.methods.base import Method


def check_memory(method: Method, batch: GraphBatch) -> None:
    if estimate := method.memory_needed(batch):
        needed, cure = estimate
        free = psutil.virtual_memory().available
        require(
            needed <= free,
            f"This run needs about {needed / 1e9:,.1f} GB, and {free / 1e9:.1f} GB is free. {cure}",
        )
