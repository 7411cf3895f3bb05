"""MvAGC: graph-filter-based multi-view attributed graph clustering (Lin and Kang 2021)."""

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.graph.operators import Adjacency
from mvgc.methods.base import Method
from mvgc.methods.inputs import node_features
from mvgc.ops.kmeans import indicators
from mvgc.ops.matrix import unit_rows
from mvgc.ops.randomness import stream
from mvgc.settings.baselines import MvAGCSettings


class MvAGC(Method):
    """Write every node as a mix S (m, N) of m anchor nodes, and cluster the leading singular vectors of S.

    S minimises `sum_v l_v (|X_v^T - B_v^T S|^2 + alpha |S - C_v|^2)`, where X_v holds the features filtered
    over view v, and B_v and C_v are the anchors' rows of X_v and of Â_v.
    """

    settings: MvAGCSettings

    def prepare(self, batch: GraphBatch) -> None:
        x, anchors = node_features(batch, self.settings.components), self.sample_anchors(batch)
        self.mix, self.weights = self.solve(
            torch.stack([self.filtered(view, x) for view in batch.views]),
            torch.stack([view.normalised(indicators(anchors, batch.n_nodes).T).T for view in batch.views]),
            anchors,
        )

    def filtered(self, view: Adjacency, x: Tensor) -> Tensor:
        for _ in range(self.settings.hops):
            x = (x + view.normalised(x)) / 2
        return x

    def sample_anchors(self, batch: GraphBatch) -> Tensor:
        """Distinct nodes, drawn with odds of their total degree to a power (by the Gumbel top-k trick)."""
        log_odds = (
            self.settings.degree_power * torch.stack([view.degrees + 1 for view in batch.views]).sum(0).log()
        )
        keys = log_odds - torch.empty_like(log_odds).exponential_(generator=stream(batch.device)).log()
        return keys.topk(min(max(self.settings.n_anchors, self.n_clusters), batch.n_nodes)).indices

    def solve(self, x: Tensor, links: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
        """Alternate between S and the weights l (V,). `x` (V, N, d) holds X_v, and `links` (V, m, N) C_v.

        A view's error is `constant - 2 <S, pull> + <S S^T, gram>`, so no step touches the features.
        """
        b = x[:, anchors]
        gram = (b @ b.mT).double() + self.settings.alpha * torch.eye(len(anchors), device=x.device)
        pull = (b @ x.mT + self.settings.alpha * links).double()
        constant = x.square().sum((1, 2)) + self.settings.alpha * links.square().sum((1, 2))
        weights = gram.new_ones(len(x))
        for _ in range(self.settings.steps):
            mix = torch.linalg.solve(torch.tensordot(weights, gram, 1), torch.tensordot(weights, pull, 1))
            errors = constant - 2 * torch.tensordot(pull, mix) + torch.tensordot(gram, mix @ mix.T)
            weights = errors.clamp_min(1e-12).rsqrt()
        return mix.float(), weights.float()

    def embed(self, batch: GraphBatch) -> Tensor:
        # Centred features make S signed, and its plain row sums would be near zero.
        scaled = self.mix * self.mix.abs().sum(1, keepdim=True).clamp_min(1e-12).rsqrt()
        return unit_rows(torch.linalg.svd(scaled.T, full_matrices=False).U[:, : self.n_clusters])

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.weights
