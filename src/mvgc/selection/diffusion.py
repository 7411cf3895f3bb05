"""A random walk on the nodes' nearest neighbours and the views together. Clusters are where it lingers."""

import math

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency, MatrixAdjacency, degree_scale, scaled_sum
from mvgc.graph.views import without_diagonal
from mvgc.ops.decomposition import eigenpairs
from mvgc.ops.matrix import unit_rows

# Mean degrees added to each degree in a view, so that dangling nodes do not take the eigenvectors.
REGULARISATION = 0.3


def shared_neighbours(nearest: Tensor) -> Adjacency:
    """From each node's `nearest` (n, count), itself first. A link counts by the neighbours its ends share."""
    n_nodes, count = nearest.shape
    weights = np.tile(np.arange(count, dtype=np.float32).clip(1) ** -0.5, n_nodes)
    links = sp.csr_array(
        (weights, nearest.numpy().flatten(), np.arange(n_nodes + 1) * count), (n_nodes, n_nodes)
    )
    links = links + links.T
    rows = sp.diags_array(links.power(2).sum(1) ** -0.5) @ links
    links = without_diagonal(links.multiply(links.sign().multiply(rows @ rows.T).power(2)))
    scale = sp.diags_array((links.sum(1) + 1e-12) ** -0.5)
    return MatrixAdjacency(sp.csr_array(scale @ links @ scale, dtype=np.float32))


class Walk:
    """`gaps[k - 1]` is the logarithm of how much sooner the walk leaves one of k + 1 clusters than of k."""

    def __init__(self, graph: Adjacency, views: list[Adjacency], shares: list[float], rank: int) -> None:
        self.graph, ones = graph, torch.ones(len(graph.degrees), 1)
        scales = [ones / graph.degrees.mean().sqrt()]
        scales += [
            degree_scale(view, REGULARISATION) * math.sqrt(w) for view, w in zip(views, shares, strict=True)
        ]
        degrees = scaled_sum([graph, *views], scales)(ones)
        step = scaled_sum(
            [graph, *views], [scale * (degrees + 0.01 * degrees.mean()).rsqrt() for scale in scales]
        )
        values, self.vectors = eigenpairs(step, ones, rank)
        self.values = (values / values[0]).clamp(1e-3, 1)
        self.gaps = (1.001 - self.values).log().diff()

    def coordinates(self, k: int) -> Tensor:
        """Where the walk is after as many steps as halve the k-th eigenvector."""
        steps = math.log(0.5) / math.log(min(float(self.values[k - 1]), 0.9999))
        return unit_rows(self.vectors[:, : 3 * k + 5] * self.values[: 3 * k + 5] ** steps)
