"""BMGC: balanced multi-relational graph clustering (Shen et al. 2024)."""

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.methods.baselines.perceptron import Perceptron
from mvgc.methods.inputs import node_features, smoothed_features
from mvgc.ops.kmeans import cluster_means, kmeans
from mvgc.ops.matrix import sample_rows, unit_rows
from mvgc.ops.randomness import Linear
from mvgc.ops.self_training import log_assignment, self_training_loss
from mvgc.settings.baselines import BMGCSettings

RECONSTRUCTION_WEIGHT = 10


class BMGC(Method):
    """One autoencoder embeds each view's smoothed features, and the views are aligned to a dominant one.

    The dominant view is the one whose similarities between nodes are closest to those of the features.
    """

    dominant: Tensor  # the view's index
    dominant_labels: Tensor  # (N,) k-means on the dominant view's codes
    joint_labels: Tensor  # (N,) k-means on all views' codes, side by side

    settings: BMGCSettings
    embeds_any_graph = True

    def prepare(self, batch: GraphBatch) -> None:
        self.x, self.smoothed = node_features(batch, self.settings.components), self.smoothed_in(batch)
        self.layout = {"width": self.x.shape[1]}
        self.build(**self.layout)
        self.heads = nn.ModuleList(_projection_head(self.settings.latent) for _ in batch.views)
        self.register_buffer("dominant", similarity_errors(self.smoothed, self.x).argmin())
        for name in ("dominant_labels", "joint_labels"):
            self.register_buffer(name, torch.zeros(batch.n_nodes, dtype=torch.long))

    def build(self, width: int) -> None:
        hidden, latent, drop = self.settings.hidden, self.settings.latent, self.settings.dropout
        self.encoder = Perceptron(width, hidden, latent, nn.ELU(), drop)
        self.decoder = Perceptron(latent, hidden, width, nn.ELU(), drop)

    def smoothed_in(self, batch: GraphBatch) -> Tensor:
        smoothing = self.settings.components, self.settings.hops, self.settings.keep
        return batch.remember(("unit", *smoothing), lambda: unit_rows(smoothed_features(batch, *smoothing)))

    def training_step(self, batch: GraphBatch) -> Tensor:
        if self.current_epoch % self.settings.refresh_interval == 0:
            self.refresh()
        nodes = sample_rows(batch.n_nodes, self.settings.sampled_nodes, batch.device)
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
        logits = projected[0] / self.settings.temperature @ projected[1:].mT
        positives = torch.linalg.vecdot(projected[0], projected[1:]) / self.settings.temperature
        return ((logits.logsumexp(1) + logits.logsumexp(2)) / 2 - positives).mean()

    def self_training(self, z: Tensor, labels: Tensor) -> Tensor:
        """Toward the means of the clusters `labels`, as a mean over the entries of the assignment."""
        centres = cluster_means(z.detach(), labels, self.n_clusters)
        return self_training_loss(log_assignment(z, centres)) / self.n_clusters

    def embed(self, batch: GraphBatch) -> Tensor:
        return _joined(self.encoder(self.smoothed_in(batch)))


def similarity_errors(z: Tensor, x: Tensor) -> Tensor:
    """The mean of `(Z_v Z_v^T - X X^T)^2` for each view of `z` (V, N, w), from three small Gram matrices."""
    squares = (z.mT @ z).square().sum((1, 2)) - 2 * (z.mT @ x).square().sum((1, 2))
    return (squares + (x.T @ x).square().sum()) / len(x) ** 2


def _joined(z: Tensor) -> Tensor:
    return unit_rows(z.transpose(0, 1).flatten(1))


def _projection_head(width: int) -> nn.Module:
    return nn.Sequential(Linear(width, width), nn.BatchNorm1d(width), nn.ELU(), Linear(width, width))
