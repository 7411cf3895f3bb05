"""For a method that cannot embed new nodes: the nearest fitted ones vote, by features and along edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import require
from mvgc.graph.cuts import adjusted_homophily
from mvgc.graph.knn import NEIGHBOURS
from mvgc.ops.kmeans import indicators

COMPONENTS = 64
VOTERS = 20_000
TRIAL_VOTERS = 2000
HOPS = 6
# Features that cannot tell the clusters apart still decide for a node without edges.
LEAST_TRUST = 1e-3
LEAST_LIKENESS = 0.25


@dataclass(frozen=True, eq=False)
class FittedNodes:
    """The features and each view count by how well they told the fitted nodes' clusters."""

    labels: Tensor
    confidence: Tensor
    homophily: Tensor  # adjusted, per view
    rank: int
    points: Tensor | None  # the leading principal components, of `rank` in all; None without features

    @classmethod
    def of(cls, batch: GraphBatch, labels: Tensor, confidence: Tensor) -> Self:
        homophily = _homophily(batch, indicators(labels, int(labels.max()) + 1))
        rank = max(batch.encoders.scaled_ranks(), default=COMPONENTS)
        points = batch.components(rank)[:, :COMPONENTS].cpu().contiguous() if batch.has_features else None
        return cls(labels.cpu(), confidence.cpu(), homophily.cpu(), rank, points)

    def require_among(self, batch: GraphBatch) -> None:
        """Without features, only its edges to fitted nodes say where a new node belongs."""
        rows = torch.from_numpy(batch.encoders.fitted_rows(batch.node_ids))
        found = bool((rows >= 0).any())
        if found and np.array_equal(batch.node_ids, np.arange(batch.n_nodes)):
            # Row numbers match by accident too, but then the edges ignore the fitted clusters.
            members = indicators(self.labels[rows], int(self.labels.max()) + 1) * (rows >= 0)[:, None]
            fitted = self.homophily * batch.in_view.any(1)
            found = bool(_homophily(batch, members) @ fitted >= LEAST_LIKENESS * fitted @ fitted)
        require(
            found,
            "Without features, new nodes are placed by their edges to fitted ones, and this graph has none "
            "of those. Include them, under the ids that they had in the fit.",
        )

    def vote(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """Each node's cluster, and that cluster's share of the vote. A fitted node keeps what it had."""
        rows = torch.from_numpy(batch.encoders.fitted_rows(batch.node_ids))
        fitted = indicators(self.labels[rows], int(self.labels.max()) + 1)
        known, own = rows >= 0, torch.zeros_like(fitted)
        if self.points is not None:
            points = batch.components(self.rank)[:, :COMPONENTS]
            # Ids may be mere row numbers, so it takes the same features too to be the same node.
            known &= torch.isclose(points, self.points[rows], atol=1e-4).all(1)
            if not known.all():
                own[~known] = self._feature_votes(self.points, points[~known])
        shares = torch.zeros_like(own)
        for _ in range(HOPS):
            shares = fitted.where(known[:, None], shares)
            votes = own + sum(
                t * view.neighbour_mean(shares)
                for t, view in zip(self.homophily.clamp(0, 1), batch.views, strict=True)
            )
            shares = votes.clamp_min(0) / votes.sum(1, keepdim=True).clamp_min(1e-12)
        share, labels = shares.max(1)
        return self.labels[rows].where(known, labels), self.confidence[rows].where(known, share.clamp_max(1))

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


def _homophily(batch: GraphBatch, members: Tensor) -> Tensor:
    return torch.stack([adjusted_homophily(members.T @ view.product(members)) for view in batch.views])
