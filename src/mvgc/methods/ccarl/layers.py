"""CCARL's networks: two forms of the per-view encoder, and the attention that fuses views."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.methods.inputs import smoothed_features
from mvgc.ops.matrix import Matrix
from mvgc.ops.randomness import Linear, dropout, glorot


class LinearEncoder(nn.Module):
    """Eq. 1 without the activation, so that propagation happens once, before training.

    It starts at the identity on one shared basis, so the anchors mean the same in every view.
    """

    def __init__(self, n_views: int, width: int, latent: int, smoothing: tuple[int, int, float]) -> None:
        """`smoothing` holds the arguments of `smoothed_features`."""
        super().__init__()
        self.smoothing = smoothing
        self.weights = nn.Parameter(torch.eye(width, min(latent, width)).repeat(n_views, 1, 1))

    def forward(self, batch: GraphBatch, rows: Tensor | slice, drop: float) -> Tensor:
        """(V, rows, latent)."""
        smoothed = batch.remember(
            ("smoothed", *self.smoothing), lambda: smoothed_features(batch, *self.smoothing)
        )
        return dropout(smoothed[:, rows], drop, self.training) @ self.weights


class GCNEncoder(nn.Module):
    """Eq. 1 as written: graph convolutions for each view, with ReLU between them and a random start."""

    def __init__(self, n_views: int, widths: list[int]) -> None:
        super().__init__()
        self.weights = nn.ModuleList(
            nn.ParameterList(glorot(*shape) for shape in pairwise(widths)) for _ in range(n_views)
        )

    def forward(self, batch: GraphBatch, rows: Tensor | slice, drop: float) -> Tensor:
        """(V, rows, latent)."""
        x = batch.remember("scaled", lambda: Matrix(batch.scaled_features).to(batch.device))
        embeddings = []
        for view, layers in zip(batch.views, self.weights, strict=True):
            first, *others = layers.parameters()
            z = view.normalised(x @ first)
            for weight in others:
                z = view.normalised(dropout(z.relu(), drop, self.training) @ weight)
            embeddings.append(z[rows])
        return torch.stack(embeddings)


class ElementAttention(nn.Module):
    """Eq. 9: a small network scores every entry of every view, and the views compete for each entry."""

    def __init__(self, latent: int, hidden: int) -> None:
        super().__init__()
        self.hidden = Linear(latent, hidden)
        # All views start equal.
        self.scores = nn.Parameter(torch.zeros(hidden, latent))

    def forward(self, z: Tensor) -> Tensor:
        """Weights of the shape of z, (V, N, latent), that sum to 1 over views."""
        return (self.hidden(z).tanh() @ self.scores).softmax(0)
