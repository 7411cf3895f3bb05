"""A mixture model of the features whose prior comes from the neighbours, fitted by EM.

    p(cluster of i | all)  ~  p(x_i | cluster) * prod_v exp(trust_v * neighbours_iv @ compatibility_v)

`neighbours_iv` is the mean belief of i's neighbours in view v. A view's k x k compatibility is fitted to
predict the features of nodes whose own features were withheld from the propagation, so a view is judged
only by evidence that did not pass through it. N nodes, k clusters, R replicas of the propagation.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mvgc.graph.operators import Adjacency
from mvgc.ops.kmeans import indicators, squared_distances

# Each replica withholds a different quarter of the nodes. On a large graph one replica's sample is enough.
REPLICAS = 4
WITHHELD_NODES = 20_000
DAMPING = 0.5
# The fit ends early once a round moves fewer than this share of the nodes.
SETTLED_SHARE = 0.001
MIN_ROUNDS = 5
COMPATIBILITY_STEPS = 3
RIDGE = 0.01
# The variance is widened, as clusters are neither Gaussian nor as tight as hard assignments suggest.
VARIANCE_INFLATION = 1.75
# Pseudo-neighbours without an opinion, in mean degrees: few neighbours are weak evidence.
NEUTRAL_NEIGHBOURS = 0.1


class Posterior(NamedTuple):
    logits: Tensor  # (N, k)
    view_evidence: Tensor  # (V,) the spread of each view's contribution to the logits
    log_prior: Tensor  # (withheld nodes, k) from the graph alone
    distances: Tensor  # (withheld nodes, k) squared, to centres that leave the node out
    variance: Tensor

    def log_likelihood(self, variance: Tensor) -> Tensor:
        """Of each withheld node's features, up to a constant that depends only on `variance`."""
        return (self.log_prior - self.distances / (2 * variance)).logsumexp(1)


class BlockModel:
    """The model of one graph, with one choice of withheld nodes, so that its fits can be compared."""

    def __init__(self, views: list[Adjacency], x: Tensor, k: int) -> None:
        self.views, self.x, self.k = views, x, k
        n_nodes = len(x)
        replicas = REPLICAS if n_nodes <= REPLICAS * WITHHELD_NODES else 1
        self.withheld = torch.randperm(n_nodes, device=x.device)[: replicas * WITHHELD_NODES]
        self.replica = torch.arange(len(self.withheld), device=x.device) % replicas
        self.visible = x.new_ones(n_nodes, replicas, 1)
        self.visible[self.withheld, self.replica] = 0
        self.scales = [
            (view.degrees + NEUTRAL_NEIGHBOURS * view.degrees.mean())
            .clamp_min(1e-9)
            .reciprocal()[:, None, None]
            for view in views
        ]

    def fit(self, labels: Tensor, rounds: int) -> Posterior:
        """Improve on the clustering `labels`, for at most `rounds` rounds and while no cluster empties."""
        withheld, replica = self.withheld, self.replica
        compatibility = self.x.new_zeros(len(self.views), self.k + 1, self.k)
        for done in range(rounds):
            members = indicators(labels, self.k)
            sizes = members.sum(0).clamp_min(1)
            distances, variance = self._fit_features(members, sizes)
            own, log_shares = distances / (-2 * variance), (sizes / len(labels)).log()
            if not done:
                beliefs = (own[:, None] * self.visible + log_shares).softmax(2)  # (N, R, k)
            neighbours = self._neighbour_means(beliefs)
            known = torch.stack([means[withheld, replica] for means in neighbours])
            # The first target is the start itself, so that what it knew beyond the features is not lost.
            evidence = own[withheld] if done else members[withheld].log()
            with_constant = nn.functional.pad(known, (0, 1), value=1)
            compatibility = _fit_compatibility(compatibility, with_constant, log_shares, evidence)
            trusted = compatibility * _trust(known, members[withheld])[:, None, None]
            prior = (log_shares + trusted[:, -1].sum(0)).repeat(*beliefs.shape[:2], 1)
            for means, weights in zip(neighbours, trusted[:, :-1], strict=True):
                prior.flatten(0, 1).addmm_(means.flatten(0, 1), weights)
            beliefs.lerp_(prior.addcmul(own[:, None], self.visible).softmax(2), DAMPING)
            logits = prior[:, 0].index_put((withheld,), prior[withheld, replica]).add_(own)
            before, labels = labels, logits.argmax(1)
            if done and not torch.bincount(labels, minlength=self.k).all():
                break
            left_out = (sizes / (sizes - members[withheld]).clamp_min(0.5)).square()
            posterior = Posterior(
                logits,
                (known @ trusted[:, :-1]).std(2, correction=0).mean(1),
                prior[withheld, replica].log_softmax(1),
                distances[withheld] * left_out,
                variance,
            )
            if done >= MIN_ROUNDS and (labels != before).float().mean() < SETTLED_SHARE:
                break
        return posterior

    def _fit_features(self, members: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """The squared distances (N, k) to the clusters' centres, and the variance around them."""
        centres = members.T @ self.x / sizes[:, None]
        # Only the spread along the directions that separate clusters says how far to trust the features.
        spread = (centres - sizes @ centres / sizes.sum()) * sizes.sqrt()[:, None]
        directions = torch.linalg.svd(spread, full_matrices=False).Vh[: self.k - 1].T
        residuals = (self.x[self.withheld] - members[self.withheld] @ centres) @ directions
        return squared_distances(self.x, centres), VARIANCE_INFLATION * residuals.square().mean().clamp_min(
            1e-6
        )

    def _neighbour_means(self, beliefs: Tensor) -> list[Tensor]:
        """Per view, (N, R, k): how the neighbours' beliefs differ from the average node's."""
        centred = (beliefs - beliefs.mean(0)).flatten(1)
        return [
            view.product(centred).view_as(beliefs).mul_(scale)
            for view, scale in zip(self.views, self.scales, strict=True)
        ]


def _fit_compatibility(
    compatibility: Tensor, neighbours: Tensor, log_shares: Tensor, evidence: Tensor
) -> Tensor:
    """Raise each view's likelihood of the `evidence` (n, k), given its `neighbours` (V, n, k + 1).

    These are steps of a multinomial regression, with a fixed bound on the curvature (Boehning 1992).
    """
    ridge = RIDGE * torch.eye(neighbours.shape[2], device=log_shares.device)
    inverse = torch.linalg.inv((neighbours.mT @ neighbours / 4).double() + ridge).float()
    for _ in range(COMPATIBILITY_STEPS):
        prior = neighbours @ compatibility + log_shares
        surprise = (prior + evidence).softmax(2) - prior.softmax(2)
        compatibility = compatibility + inverse @ (neighbours.mT @ surprise - RIDGE * compatibility)
    return compatibility


def _trust(neighbours: Tensor, members: Tensor) -> Tensor:
    """How sharply the clusters' neighbourhoods differ in each view, relative to the sharpest, (V,).

    A dense view built from the features themselves predicts them well from a faint contrast. This keeps
    it from counting them twice.
    """
    contrast = (members.T @ neighbours / (members.sum(0) + 1e-3).sqrt()[:, None]).norm(dim=(1, 2))
    return contrast / contrast.max().clamp_min(1e-12)
