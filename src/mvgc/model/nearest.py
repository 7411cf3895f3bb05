"""The fitted nodes: how to tell them in a later graph, and how they vote on new ones."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import require
from mvgc.graph.cuts import adjusted_homophily
from mvgc.graph.knn import NEIGHBOURS
from mvgc.ops.kmeans import indicators

# Leading components: a few tell whether a node's features are the same, and more find its nearest.
TELLING_COMPONENTS, VOTING_COMPONENTS = 4, 64
VOTERS, TRIAL_VOTERS = 20_000, 2000
HOPS = 6
# Features that cannot tell the clusters apart still decide for a node without edges.
LEAST_TRUST = 1e-3
LEAST_LIKENESS = 0.25


class Found(NamedTuple):
    """For each node of a later graph. `labels` and `confidence` mean nothing for a new one."""

    labels: Tensor
    confidence: Tensor
    beliefs: Tensor  # (N, k): one-hot for a fitted node, and zero for a new one
    unchanged: Tensor  # a fitted node, with the degrees that it had


@dataclass(frozen=True, eq=False)
class FittedNodes:
    labels: Tensor
    confidence: Tensor
    degrees: Tensor  # (N, V)
    homophily: Tensor  # (V,) adjusted
    points: Tensor | None  # None if no features were used

    @classmethod
    def of(
        cls, batch: GraphBatch, x: Tensor | None, labels: Tensor, confidence: Tensor, will_vote: bool
    ) -> Self:
        homophily = _homophily(batch, indicators(labels, int(labels.max()) + 1))
        width = VOTING_COMPONENTS if will_vote else TELLING_COMPONENTS
        points = None if x is None else x[:, :width].cpu().contiguous()
        return cls(labels.cpu(), confidence.cpu(), _degrees(batch).cpu(), homophily.cpu(), points)

    def find_in(self, batch: GraphBatch, x: Tensor | None) -> Found:
        rows = torch.from_numpy(batch.encoders.fitted_rows(batch.node_ids))
        if x is not None and self.points is not None and batch.encoders.views_are_derived:
            # A row of a table is nothing but its features.
            tree = KDTree(self.points[:, :TELLING_COMPONENTS].numpy())
            rows = torch.from_numpy(tree.query(x[:, :TELLING_COMPONENTS].numpy(), eps=1)[1])
        known = rows >= 0
        if x is not None and self.points is not None:
            # Ids may be mere row numbers, so it takes the same features too to be the same node.
            known &= torch.isclose(x[:, : self.points.shape[1]], self.points[rows], atol=1e-4).all(1)
        beliefs = indicators(self.labels[rows], int(self.labels.max()) + 1) * known[:, None]
        if x is None:
            self._require_some(batch, beliefs)
        linked_alike = (
            torch.isclose(_degrees(batch), self.degrees[rows]).all(1) | batch.encoders.views_are_derived
        )
        return Found(self.labels[rows], self.confidence[rows], beliefs, known & linked_alike)

    def vote(self, batch: GraphBatch, x: Tensor | None, beliefs: Tensor) -> Tensor:
        """Shares (N, k). The features and each view count by how well they told the fitted clusters."""
        new, own, shares = ~beliefs.any(1), torch.zeros_like(beliefs), beliefs
        if x is not None and self.points is not None and new.any():
            own[new] = self._feature_votes(self.points, x[new, :VOTING_COMPONENTS])
        trusted = list(zip(self.homophily.clamp(0, 1), batch.views, strict=True))
        for _ in range(HOPS):
            votes = sum((trust * view.neighbour_mean(shares) for trust, view in trusted), own).clamp_min(0)
            shares = (votes / votes.sum(1, keepdim=True).clamp_min(1e-12)).where(new[:, None], beliefs)
        return shares

    def _require_some(self, batch: GraphBatch, beliefs: Tensor) -> None:
        found = bool(beliefs.any())
        if found and np.array_equal(batch.node_ids, np.arange(batch.n_nodes)):
            # Row numbers match by accident too, but then the edges ignore the fitted clusters.
            fitted = self.homophily * batch.in_view.any(1)
            found = bool(_homophily(batch, beliefs) @ fitted >= LEAST_LIKENESS * fitted @ fitted)
        require(
            found,
            "The fit used no features, so new nodes are placed by their edges to fitted ones, and this "
            "graph has none. Include them, under the ids that they had in the fit.",
        )

    def _feature_votes(self, fitted: Tensor, points: Tensor) -> Tensor:
        from sklearn.neighbors import KNeighborsClassifier

        voters = np.random.default_rng(0).permutation(len(fitted))[:VOTERS]
        x, labels = fitted.numpy()[voters], self.labels.numpy()[voters]
        classifier = KNeighborsClassifier(min(NEIGHBOURS, len(x)), weights="distance").fit(x, labels)
        votes = torch.zeros(len(points), int(self.labels.max()) + 1)
        votes[:, classifier.classes_] = torch.from_numpy(classifier.predict_proba(points.numpy())).float()
        # The counterpart of a view's adjusted homophily. A node's nearest is itself.
        near = classifier.kneighbors(x[:TRIAL_VOTERS], return_distance=False)[:, 1:]
        agreement = (labels[near] == labels[:TRIAL_VOTERS, None]).mean()
        chance = np.square(np.bincount(labels) / len(labels)).sum()
        return votes * max((agreement - chance) / max(1 - chance, 1e-12), LEAST_TRUST)


def _degrees(batch: GraphBatch) -> Tensor:
    return torch.stack([view.degrees for view in batch.views], 1)


def _homophily(batch: GraphBatch, members: Tensor) -> Tensor:
    return torch.stack([adjusted_homophily(members.T @ view.product(members)) for view in batch.views])
