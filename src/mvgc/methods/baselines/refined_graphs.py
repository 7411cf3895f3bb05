"""DuaLGR's refined graphs, known only by what they do to the features."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency
from mvgc.methods.inputs import walk
from mvgc.ops.randomness import stream

# Each row's length comes out with a relative error of about (2 PROBES)^-1/2.
PROBES = 128


class RefinedGraphs:
    """`R_v = O + alpha T_v` for each view, and their weighted mean, the consensus.

    O links the nodes whose `codes` have a cosine above `threshold`, and T_v is the mean of the first few
    powers of view v. Both have rows that sum to 1. No R_v is formed: the lengths of its rows are those of
    its product with random signs, whose squares are unbiased estimates.
    """

    def __init__(self, x: Tensor, codes: Tensor, threshold: float, alpha: float) -> None:
        self.x, self.alpha = x, alpha
        probes = torch.randn(len(x), PROBES, generator=stream(x.device), device=x.device).sign_() / math.sqrt(
            PROBES
        )
        self.signal = torch.cat([x, probes], 1)
        similar = (codes @ codes.T).gt_(threshold).fill_diagonal_(1)
        self.among_similar = similar @ self.signal / similar.sum(1, keepdim=True)

    def features(self, views: Sequence[Adjacency], orders: Sequence[int], weights: Tensor) -> Tensor:
        """`R X + X` with the rows of R at unit length, for each view, then the consensus: (V + 1, N, d)."""
        walks = [_mean_of_walks(view, self.signal, order) for view, order in zip(views, orders, strict=True)]
        refined = self.among_similar + self.alpha * torch.stack(walks)
        consensus = torch.tensordot(weights / weights.sum(), refined, 1)
        moved, probes = torch.cat([refined, consensus[None]]).split([self.x.shape[1], PROBES], dim=2)
        return moved / probes.norm(dim=2, keepdim=True).clamp_min(1e-12) + self.x


def _mean_of_walks(view: Adjacency, h: Tensor, order: int) -> Tensor:
    """The mean of the walks of 1 to `order` steps; h itself at order 0."""
    total = torch.zeros_like(h)
    for _ in range(order):
        h = walk(view, h)
        total += h
    return total / order if order else h
