"""LMGEC: linear multi-view graph embedding and clustering (Fettal et al. 2023)."""

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.graph.operators import Adjacency
from mvgc.methods.base import Method
from mvgc.methods.inputs import walk
from mvgc.ops.decomposition import leading_directions
from mvgc.ops.kmeans import Partition, cluster_means, kmeans, nearest_centre
from mvgc.ops.matrix import Matrix
from mvgc.settings.baselines import LMGECSettings


class LMGEC(Method):
    """Minimise `sum_v weight_v |H_v - G F W_v^T|^2`, where H_v holds the features smoothed over view v.

    G (N, k) are the assignments, F (k, k + 1) the centres, and each W_v has orthonormal columns.
    """

    settings: LMGECSettings
    embeds_any_graph = True
    weights: Tensor  # (V,)
    projections: Tensor  # W, (V, d, k + 1)
    offsets: Tensor  # (V, k + 1) the fitted means of H_v W_v
    centres: Tensor  # F

    def prepare(self, batch: GraphBatch) -> None:
        k, views = self.n_clusters, self.smoothed(batch)
        projections = [h.principal_directions(k + 1) for h in views]
        projected = torch.stack([h.product(w) for h, w in zip(views, projections, strict=True)])
        residuals = torch.stack([_residual(points, kmeans(points, k)) for points in projected])
        self.register_buffer("weights", (-residuals / self.settings.temperature).softmax(0))
        labels, centres = kmeans(torch.tensordot(self.weights, projected, 1), k)
        for _ in range(self.settings.steps):
            projections = [_polar(h.transposed(centres[labels])) for h in views]
            projected = torch.stack([h.product(w) for h, w in zip(views, projections, strict=True)])
            consensus = torch.tensordot(self.weights, projected, 1)
            labels = nearest_centre(consensus, centres)
            centres = cluster_means(consensus, labels, k, fallback=centres)
        offsets = [h.uncentred(w).mean(0) for h, w in zip(views, projections, strict=True)]
        self.register_buffer("projections", torch.stack(projections))
        self.register_buffer("offsets", torch.stack(offsets))
        self.register_buffer("centres", centres)

    def smoothed(self, batch: GraphBatch) -> list["SmoothedFeatures"]:
        x = batch.remember("scaled", lambda: Matrix(batch.scaled_features).to(batch.device))
        return [SmoothedFeatures(view, x, self.settings.beta) for view in batch.views]

    def embed(self, batch: GraphBatch) -> Tensor:
        projected = [h.uncentred(w) for h, w in zip(self.smoothed(batch), self.projections, strict=True)]
        return torch.tensordot(self.weights, torch.stack(projected) - self.offsets[:, None], 1)

    def partition(self, embedding: Tensor) -> Partition:
        return Partition(nearest_centre(embedding, self.centres), self.centres)

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.weights


class SmoothedFeatures:
    """H (N, d): row-normalised `A + beta I` times X, with centred columns. It is never formed."""

    def __init__(self, view: Adjacency, x: Matrix, beta: float) -> None:
        self.view, self.x, self.beta = view, x, beta

    def uncentred(self, w: Tensor) -> Tensor:
        return walk(self.view, self.x @ w, self.beta)

    def product(self, w: Tensor) -> Tensor:
        h = self.uncentred(w)
        return h - h.mean(0)

    def transposed(self, y: Tensor) -> Tensor:
        y = (y - y.mean(0)) / (self.view.degrees + self.beta).clamp_min(1e-12)[:, None]
        return self.x.transposed(self.view @ y + self.beta * y)

    def principal_directions(self, rank: int) -> Tensor:
        _, directions = leading_directions(
            lambda w: self.transposed(self.product(w)), self.x.shape[1], rank, device=self.view.degrees.device
        )
        # The views' components get added up, so all follow one rule for their signs.
        return directions * directions.gather(0, directions.abs().argmax(0)[None]).sign()


def _residual(points: Tensor, partition: Partition) -> Tensor:
    return (points - partition.centres[partition.labels]).norm()


def _polar(matrix: Tensor) -> Tensor:
    """The nearest matrix with orthonormal columns."""
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    return left @ right
