"""What several baselines take from a graph: dense node features, and a random walk."""

from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.graph.operators import Adjacency
from mvgc.ops.matrix import unit_rows


def node_features(batch: GraphBatch, components: int) -> Tensor:
    """X: principal components of the scaled features, with rows at unit length."""
    return unit_rows(batch.components(components))


def walk(view: Adjacency, h: Tensor, loop: float = 1.0) -> Tensor:
    """`(A + loop I) h`, with the rows of that matrix scaled to sum to 1."""
    return (view @ h + loop * h) / (view.degrees + loop).clamp_min(1e-12)[:, None]
