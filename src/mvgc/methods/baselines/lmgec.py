"""LMGEC: linear multi-view graph embedding and clustering (Fettal et al. 2023)."""

import math

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_between, require_counts
from mvgc.graph.operators import Adjacency
from mvgc.methods.base import Method
from mvgc.methods.baselines.inputs import walk
from mvgc.ops.decomposition import leading_directions
from mvgc.ops.kmeans import Partition, cluster_means, kmeans, nearest_centre
from mvgc.ops.matrix import Matrix


class LMGEC(Method):
    """Minimise `sum_v weight_v |H_v - G F W_v^T|^2`, where H_v holds the features smoothed over view v.

    G (N, k) are the assignments, F (k, k + 1) the centres, and each W_v has orthonormal columns.
    """

    def __init__(self, beta: float, temperature: float, steps: int) -> None:
        super().__init__()
        require_between(0, math.inf, beta=beta)
        require_between(1e-6, math.inf, temperature=temperature)
        require_counts(0, steps=steps)
        self.beta, self.temperature, self.steps = beta, temperature, steps

    def prepare(self, batch: GraphBatch) -> None:
        k, x = self.n_clusters, Matrix(batch.scaled_features).to(batch.device)
        views = [SmoothedFeatures(view, x, self.beta) for view in batch.views]
        projected = torch.stack([h.principal_components(k + 1) for h in views])
        residuals = torch.stack([_residual(points, kmeans(points, k)) for points in projected])
        self.weights = (-residuals / self.temperature).softmax(0)
        self.consensus = torch.tensordot(self.weights, projected, 1)
        labels, centres = kmeans(self.consensus, k)
        for _ in range(self.steps):
            projected = torch.stack([h.product(_polar(h.transposed(centres[labels]))) for h in views])
            self.consensus = torch.tensordot(self.weights, projected, 1)
            labels = nearest_centre(self.consensus, centres)
            centres = cluster_means(self.consensus, labels, k, fallback=centres)
        self.centres = centres

    def embed(self, batch: GraphBatch) -> Tensor:
        return self.consensus

    def partition(self, embedding: Tensor) -> Partition:
        return Partition(nearest_centre(embedding, self.centres), self.centres)

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.weights


class SmoothedFeatures:
    """H (N, d): row-normalised `A + beta I` times X, with centred columns. It is never formed."""

    def __init__(self, view: Adjacency, x: Matrix, beta: float) -> None:
        self.view, self.x, self.beta = view, x, beta

    def product(self, w: Tensor) -> Tensor:
        h = walk(self.view, self.x @ w, self.beta)
        return h - h.mean(0)

    def transposed(self, y: Tensor) -> Tensor:
        y = (y - y.mean(0)) / (self.view.degrees + self.beta).clamp_min(1e-12)[:, None]
        return self.x.transposed(self.view @ y + self.beta * y)

    def principal_components(self, rank: int) -> Tensor:
        _, directions = leading_directions(
            lambda w: self.transposed(self.product(w)), self.x.shape[1], rank, device=self.view.degrees.device
        )
        # The views' components get added up, so all follow one rule for their signs.
        return self.product(directions * directions.gather(0, directions.abs().argmax(0)[None]).sign())


def _residual(points: Tensor, partition: Partition) -> Tensor:
    return (points - partition.centres[partition.labels]).norm()


def _polar(matrix: Tensor) -> Tensor:
    """The nearest matrix with orthonormal columns."""
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    return left @ right
