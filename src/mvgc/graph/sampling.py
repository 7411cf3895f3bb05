"""A piece of a large graph that keeps some nodes' neighbourhoods whole."""

import numpy as np
import torch

from mvgc.graph.operators import Adjacency
from mvgc.ops.randomness import permutation

MAX_HOPS = 3


def snowball(views: list[Adjacency], size: int) -> np.ndarray:
    """`size` nodes, in order: random seeds, then their neighbours in any view, and so on outwards."""
    degrees = sum(view.degrees for view in views)
    assert isinstance(degrees, torch.Tensor)
    # Enough seeds that every region is met, however dense the graph.
    n_seeds = int(size / min(1 + float(degrees.mean()), 20))
    rank = permutation(len(degrees), degrees.device)
    reached = rank < n_seeds
    for _ in range(MAX_HOPS):
        rank += len(rank) * ~reached
        for pull in [view.product(reached.float()[:, None])[:, 0] for view in views]:
            reached |= pull > 1e-6
    return rank.topk(size, largest=False).indices.sort().values.cpu().numpy()
