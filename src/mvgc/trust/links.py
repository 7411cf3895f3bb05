"""What a node's neighbours in one view say about its cluster: a block model with corrected degrees."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency

# Each pair of clusters gets this many edges' worth of the plainer model with one rate inside and one between.
PRIOR_EDGES = 2.0


@dataclass(frozen=True, eq=False)
class Links:
    rates: Tensor  # (k, k): edges between two clusters, over what chance would give
    correlation: Tensor  # among a node's neighbours: at 0 each is new evidence, and at 1 all count as one

    @classmethod
    def fit(cls, view: Adjacency, members: Tensor) -> Self:
        """To the clusters as they are, one-hot (N, k)."""
        counts = view.product(members)
        links = cls.from_counts(members.T @ counts, members.new_zeros(()))
        told = links.messages(torch.eye(members.shape[1], device=members.device))
        heard, squares = counts @ told, counts @ told.square().sum(1)
        return cls(links.rates, correlation_among_neighbours(heard, squares, view.degrees, members))

    @classmethod
    def from_counts(cls, counts: Tensor, correlation: Tensor) -> Self:
        """`counts` (k, k) holds the weight of the edges from each cluster to each."""
        counts = (counts + counts.T) / 2 + 1e-6
        expected = counts.sum(1).outer(counts.sum(1)) / counts.sum()
        inside = torch.eye(len(counts), dtype=torch.bool, device=counts.device)
        same, other = ((counts[part].sum() + 1) / (expected[part].sum() + 1) for part in (inside, ~inside))
        return cls(
            (counts + PRIOR_EDGES) / (expected + PRIOR_EDGES / torch.where(inside, same, other)), correlation
        )

    def messages(self, beliefs: Tensor, usual: Tensor | None = None) -> Tensor:
        """What nodes of these `beliefs` (..., k) tell each neighbour, as in belief propagation.

        Measured against the `usual` belief at an edge's end, or one cluster could grow to take all nodes.
        """
        told = beliefs @ self.rates
        told = (told if usual is None else told.div_(usual @ self.rates)).log_()
        return told.sub_(told.mean(-1, keepdim=True))

    def discount(self, view: Adjacency, speaking: float = 1.0) -> Tensor:
        """(N,): what is left of each neighbour's evidence, given that of the others who are `speaking`."""
        return 1 / (1 + self.correlation * (speaking * view.degrees - 1).clamp_min(0))


def correlation_among_neighbours(heard: Tensor, squares: Tensor, degrees: Tensor, beliefs: Tensor) -> Tensor:
    """The intraclass correlation of the messages that a node gets, around its cluster's usual one.

    `heard` (n, k) is each node's sum of messages, and `squares` (n,) that of their squared lengths.
    """
    volumes = (degrees @ beliefs).clamp_min(1e-9)
    usual = beliefs.T @ heard / volumes[:, None]
    lengths = usual.square().sum(1)
    variance = (squares.sum() - volumes @ lengths) / volumes.sum()
    residuals = (
        heard.square().sum(1)
        - 2 * degrees * (heard @ usual.T * beliefs).sum(1)
        + degrees.square() * (beliefs @ lengths)
    )
    # Each node counts the same, or a few hubs would decide.
    excess = (residuals / degrees.clamp_min(1) - variance * degrees.clamp_max(1)) / degrees.clamp_min(1)
    pairs = (degrees - 1).clamp_min(0) / degrees.clamp_min(1)
    # Messages that vary less than the model expects, as in clusters that no edge leaves, lose nothing by it.
    return (excess.sum() / (variance.maximum(usual.trace()) * pairs.sum()).clamp_min(1e-9)).clamp(0, 1)
