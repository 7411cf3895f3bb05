"""How a partition divides a view's edges."""

from torch import Tensor

from mvgc.graph.operators import Adjacency
from mvgc.ops.kmeans import indicators
from mvgc.ops.precision import full_precision


@full_precision
def block_weights(view: Adjacency, labels: Tensor, k: int) -> Tensor:
    """The total edge weight between each pair of clusters, (k, k), counting both directions."""
    members = indicators(labels, k)
    return members.T @ view.product(members)


def homophily(blocks: Tensor) -> Tensor:
    """The share of edge weight inside clusters; 0 for a view without edges."""
    return blocks.trace() / blocks.sum().clamp_min(1e-12)


def modularity(blocks: Tensor) -> Tensor:
    """Homophily less what random edges between the same degrees would have (Newman and Girvan 2004)."""
    return homophily(blocks) - (blocks.sum(1) / blocks.sum().clamp_min(1e-12)).square().sum()


def adjusted_homophily(blocks: Tensor) -> Tensor:
    """Modularity over its largest possible value: 0 for random edges, 1 if no edge leaves a cluster."""
    gain = modularity(blocks)
    return gain / (1 - homophily(blocks) + gain).clamp_min(1e-12)


def conductance(blocks: Tensor) -> Tensor:
    """The weight that leaves a cluster over the smaller side's volume, averaged over clusters with edges."""
    volume = blocks.sum(1)
    ratios = (volume - blocks.diagonal()) / volume.minimum(volume.sum() - volume).clamp_min(1e-12)
    return ratios.sum() / (volume > 0).sum().clamp_min(1)
