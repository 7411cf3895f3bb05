"""BMGC: balanced multi-relational graph clustering (Shen et al. 2024)."""

import math

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_between, require_counts
from mvgc.graph.smoothing import smooth
from mvgc.methods.base import Method
from mvgc.methods.baselines.inputs import node_features
from mvgc.methods.baselines.perceptron import Perceptron
from mvgc.ops.kmeans import cluster_means, kmeans
from mvgc.ops.matrix import sample_rows, unit_rows
from mvgc.ops.self_training import log_assignment, self_training_loss

RECONSTRUCTION_WEIGHT = 10


class BMGC(Method):
    """One autoencoder embeds each view's smoothed features, and the views are aligned to a dominant one.

    The dominant view is the one whose similarities between nodes are closest to those of the features.
    """

    dominant: Tensor  # the view's index
    dominant_labels: Tensor  # (N,) k-means on the dominant view's codes
    joint_labels: Tensor  # (N,) k-means on all views' codes, side by side

    def __init__(
        self,
        components: int,
        hops: int,
        keep: float,
        hidden: int,
        latent: int,
        dropout: float,
        temperature: float,
        sampled_nodes: int,
        refresh_interval: int,
        epochs: int,
        lr: float,
        weight_decay: float,
    ) -> None:
        super().__init__(epochs, lr, weight_decay)
        require_counts(1, components=components, hidden=hidden, latent=latent)
        require_counts(1, refresh_interval=refresh_interval)
        require_counts(2, sampled_nodes=sampled_nodes)
        require_counts(0, hops=hops)
        require_between(0, 1, keep=keep)
        require_between(0, 0.99, dropout=dropout)
        require_between(1e-6, math.inf, temperature=temperature)
        self.components, self.hops, self.keep = components, hops, keep
        self.hidden, self.latent, self.dropout, self.temperature = hidden, latent, dropout, temperature
        self.sampled_nodes, self.refresh_interval = sampled_nodes, refresh_interval

    def prepare(self, batch: GraphBatch) -> None:
        self.x = node_features(batch, self.components)
        self.smoothed = torch.stack(
            [unit_rows(smooth(view.normalised, self.x, self.hops, self.keep)) for view in batch.views]
        )
        self.encoder = Perceptron(self.x.shape[1], self.hidden, self.latent, nn.ELU(), self.dropout)
        self.decoder = Perceptron(self.latent, self.hidden, self.x.shape[1], nn.ELU(), self.dropout)
        self.heads = nn.ModuleList(_projection_head(self.latent) for _ in batch.views)
        self.register_buffer("dominant", similarity_errors(self.smoothed, self.x).argmin())
        for name in ("dominant_labels", "joint_labels"):
            self.register_buffer(name, torch.zeros(batch.n_nodes, dtype=torch.long))

    def training_step(self, batch: GraphBatch) -> Tensor:
        if self.current_epoch % self.refresh_interval == 0:
            self.refresh()
        nodes = sample_rows(batch.n_nodes, self.sampled_nodes, batch.device)
        smoothed = self.smoothed[:, nodes]
        z = self.encoder(smoothed)  # (V, nodes, latent)
        cosines = torch.linalg.vecdot(unit_rows(self.decoder(z)), smoothed)
        per_view = torch.stack([self.self_training(codes, self.dominant_labels[nodes]) for codes in z])
        errors = similarity_errors(unit_rows(z), self.x[nodes])
        self.record_views(batch, "similarity_error", errors)
        return self.objective(
            reconstruction=RECONSTRUCTION_WEIGHT * (1 - cosines).mean(),
            similarity=errors.mean(),
            alignment=self.alignment(z),
            self_training=per_view.mean() + self.self_training(_joined(z), self.joint_labels[nodes]),
        )

    @torch.no_grad()
    def refresh(self) -> None:
        z = self.encoder.eval()(self.smoothed)
        self.encoder.train()
        if self.current_epoch:
            self.dominant = similarity_errors(unit_rows(z), self.x).argmin()
        self.dominant_labels = kmeans(z[self.dominant], self.n_clusters, restarts=3).labels
        self.joint_labels = kmeans(_joined(z), self.n_clusters, restarts=3).labels

    def alignment(self, z: Tensor) -> Tensor:
        """Symmetric InfoNCE between the dominant view and each other one, averaged."""
        if len(z) == 1:
            return z.new_zeros(())
        projected = unit_rows(torch.stack([head(codes) for head, codes in zip(self.heads, z, strict=True)]))
        projected = projected[(self.dominant + torch.arange(len(z), device=z.device)) % len(z)]
        logits = projected[0] / self.temperature @ projected[1:].mT
        positives = torch.linalg.vecdot(projected[0], projected[1:]) / self.temperature
        return ((logits.logsumexp(1) + logits.logsumexp(2)) / 2 - positives).mean()

    def self_training(self, z: Tensor, labels: Tensor) -> Tensor:
        """Toward the means of the clusters `labels`, as a mean over the entries of the assignment."""
        centres = cluster_means(z.detach(), labels, self.n_clusters)
        return self_training_loss(log_assignment(z, centres)) / self.n_clusters

    def embed(self, batch: GraphBatch) -> Tensor:
        return _joined(self.encoder(self.smoothed))


def similarity_errors(z: Tensor, x: Tensor) -> Tensor:
    """The mean of `(Z_v Z_v^T - X X^T)^2` for each view of `z` (V, N, w), from three small Gram matrices."""
    squares = (z.mT @ z).square().sum((1, 2)) - 2 * (z.mT @ x).square().sum((1, 2))
    return (squares + (x.T @ x).square().sum()) / len(x) ** 2


def _joined(z: Tensor) -> Tensor:
    return unit_rows(z.transpose(0, 1).flatten(1))


def _projection_head(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ELU(), nn.Linear(width, width))
