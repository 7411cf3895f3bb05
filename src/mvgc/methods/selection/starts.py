"""Two quick embeddings of a graph. One trusts the features, and the other needs little from them."""

import torch
from torch import Tensor

from mvgc.features.components import principal_components
from mvgc.graph.cuts import adjusted_homophily, block_weights
from mvgc.graph.operators import Adjacency
from mvgc.graph.smoothing import smooth
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import Matrix, unit_rows

HOPS = 4
COMPONENTS_PER_CLUSTER = 4
STACKED_WIDTH = 64
VIEW_WIDTH = 24


def smoothed_start(views: list[Adjacency], x: Tensor, k: int) -> Tensor:
    """The features, smoothed over each view as far as it agrees with clusters of the features alone."""
    rank = COMPONENTS_PER_CLUSTER * k
    labels = kmeans(unit_rows(x[:, :rank]), k).labels
    agreement = torch.stack([adjusted_homophily(block_weights(view, labels, k)) for view in views]).clamp(
        1e-6, 1
    )
    shares = (agreement / agreement.sum()).tolist()

    def step(h: Tensor) -> Tensor:
        total = torch.zeros_like(h)
        for view, share in zip(views, shares, strict=True):
            total.add_(view.normalised(h), alpha=share)
        return total

    z = unit_rows(smooth(step, x, HOPS, keep=1 - float(agreement.max())))
    return unit_rows(principal_components(Matrix(z), rank, x.device))


def stacked_start(views: list[Adjacency], x: Tensor, rank: int) -> Tensor:
    """What a node's features, its neighbours' and their neighbours' have in common, whatever the signs."""
    x = x[:, :STACKED_WIDTH] - x[:, :STACKED_WIDTH].mean(0)
    channels = [x, *(_surroundings(view, x, max(rank, VIEW_WIDTH)) for view in views)]
    return unit_rows(principal_components(Matrix(torch.cat(channels, 1)), rank, x.device))


def _surroundings(view: Adjacency, x: Tensor, rank: int) -> Tensor:
    """The mean features one and two steps away, cut to `rank` columns so that many views stay affordable."""
    both = x.new_empty(len(x), 2, x.shape[1])
    for steps in range(2):
        x = view.neighbour_mean(x)
        both[:, steps] = unit_rows(x)
    return principal_components(Matrix(both.flatten(1)), rank, x.device)
