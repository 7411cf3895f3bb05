"""CCARL's networks: two forms of the per-view encoder, and the attention that fuses views."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.graph.smoothing import smooth
from mvgc.ops.matrix import Matrix, unit_rows
from mvgc.ops.randomness import dropout


class LinearEncoder(nn.Module):
    """Eq. 1 without the activation, so that propagation happens once, before training.

    It starts at the identity on one shared basis, so the anchors mean the same in every view.
    """

    smoothed: Tensor

    def __init__(self, batch: GraphBatch, x: Tensor, latent: int, hops: int, keep: float) -> None:
        super().__init__()
        smoothed = torch.stack([smooth(view.normalised, x, hops, keep) for view in batch.views])
        self.register_buffer("smoothed", smoothed, persistent=False)
        identity = torch.eye(x.shape[1], min(latent, x.shape[1]))
        self.weights = nn.Parameter(identity.repeat(len(batch.views), 1, 1))

    def forward(self, batch: GraphBatch, rows: Tensor | slice, drop: float) -> Tensor:
        """(V, rows, latent)."""
        return dropout(self.smoothed[:, rows], drop, self.training) @ self.weights

    def untrained_consensus(self) -> Tensor:
        """The mean of the views at the start, (N, latent)."""
        return unit_rows(unit_rows(self.smoothed[:, :, : self.weights.shape[2]]).mean(0))


class GCNEncoder(nn.Module):
    """Eq. 1 as written: `hops` graph convolutions per view, with ReLU between them and a random start."""

    def __init__(self, batch: GraphBatch, hidden: int, latent: int, hops: int) -> None:
        super().__init__()
        self.features = Matrix(batch.scaled_features)
        widths = [self.features.shape[1], *[hidden] * (hops - 1), latent]
        self.weights = nn.ModuleList(
            nn.ParameterList(nn.init.xavier_uniform_(torch.empty(shape)) for shape in pairwise(widths))
            for _ in batch.views
        )

    def forward(self, batch: GraphBatch, rows: Tensor | slice, drop: float) -> Tensor:
        """(V, rows, latent)."""
        embeddings = []
        for view, layers in zip(batch.views, self.weights, strict=True):
            first, *others = layers.parameters()
            z = view.normalised(self.features @ first)
            for weight in others:
                z = view.normalised(dropout(z.relu(), drop, self.training) @ weight)
            embeddings.append(z[rows])
        return torch.stack(embeddings)


class ElementAttention(nn.Module):
    """Eq. 9: a small network scores every entry of every view, and the views compete for each entry."""

    def __init__(self, latent: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(latent, hidden)
        # All views start equal.
        self.scores = nn.Parameter(torch.zeros(hidden, latent))

    def forward(self, z: Tensor) -> Tensor:
        """Weights of the shape of z, (V, N, latent), that sum to 1 over views."""
        return (self.hidden(z).tanh() @ self.scores).softmax(0)
