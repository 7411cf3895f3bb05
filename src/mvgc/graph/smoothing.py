"""Features smoothed over a graph."""

from torch import Tensor

from mvgc.ops.matrix import LinearMap


def smooth(step: LinearMap, x: Tensor, hops: int, keep: float) -> Tensor:
    """Personalised PageRank: `hops` times, `h <- (1 - keep) step(h) + keep x`."""
    h = x
    for _ in range(hops):
        h = step(h).lerp(x, keep)
    return h
