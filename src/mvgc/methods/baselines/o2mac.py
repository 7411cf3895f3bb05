"""O2MAC: the one-to-multi graph autoencoder (Fan et al. 2020)."""

import math

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_between, require_counts
from mvgc.graph.cuts import block_weights, modularity
from mvgc.graph.smoothing import smooth
from mvgc.methods.base import Method
from mvgc.methods.baselines.edge_loss import EdgeLoss
from mvgc.methods.baselines.gcn import GCN, named_view
from mvgc.methods.baselines.inputs import node_features
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import unit_rows
from mvgc.ops.self_training import log_assignment, self_training_loss, sharpened_target


class O2MAC(Method):
    """A GCN on one view gives Z (N, latent), and `sigmoid(Z W_v Z^T)` reconstructs every view v.

    Self-training joins in after `self_training_from` epochs.
    """

    target: Tensor

    def __init__(
        self,
        view: str | None,
        components: int,
        hidden: int,
        latent: int,
        noise: float,
        self_training_from: int,
        self_training_weight: float,
        refresh_interval: int,
        epochs: int,
        lr: float,
        weight_decay: float,
    ) -> None:
        super().__init__(epochs, lr, weight_decay)
        require_counts(1, components=components, hidden=hidden, latent=latent)
        require_counts(1, refresh_interval=refresh_interval)
        require_counts(0, self_training_from=self_training_from)
        require_between(0, math.inf, noise=noise, self_training_weight=self_training_weight)
        self.view, self.components, self.hidden, self.latent = view, components, hidden, latent
        self.noise, self.refresh_interval = noise, refresh_interval
        self.self_training_from, self.self_training_weight = self_training_from, self_training_weight

    def prepare(self, batch: GraphBatch) -> None:
        x = node_features(batch, self.components)
        chosen = self.informative_view(batch, x) if self.view is None else named_view(batch, self.view)
        self.encoder = GCN(batch, [chosen], x, self.hidden, self.latent)
        self.decoders = nn.Parameter(torch.eye(self.latent).repeat(len(batch.views), 1, 1))
        self.edge_losses = nn.ModuleList(EdgeLoss(view, balanced=True) for view in batch.sources)
        self.centres = nn.Parameter(torch.zeros(self.n_clusters, self.latent))
        self.register_buffer("target", torch.zeros(batch.n_nodes, self.n_clusters))

    def informative_view(self, batch: GraphBatch, x: Tensor) -> int:
        """The view whose smoothed features give the clusters of highest modularity, summed over all views."""
        k, scores = self.n_clusters, []
        for view in batch.views:
            labels = kmeans(unit_rows(smooth(view.normalised, x, hops=2, keep=0.0)), k).labels
            scores.append(sum(modularity(block_weights(judge, labels, k)) for judge in batch.views))
        return int(torch.tensor(scores).argmax())

    def training_step(self, batch: GraphBatch) -> Tensor:
        z = self.encoder(batch, self.noise)
        edges = [loss(z @ decoder, z) for loss, decoder in zip(self.edge_losses, self.decoders, strict=True)]
        terms = {"edges": torch.stack(edges).sum()}
        if self.self_training_weight and self.current_epoch >= self.self_training_from:
            terms["self_training"] = self.self_training_weight * self.self_training(unit_rows(z))
        return self.objective(**terms)

    def self_training(self, z: Tensor) -> Tensor:
        elapsed = self.current_epoch - self.self_training_from
        if elapsed == 0:
            self.centres.data.copy_(kmeans(z, self.n_clusters).centres)
        assigned = log_assignment(z, self.centres)
        if elapsed % self.refresh_interval == 0:
            self.target = sharpened_target(assigned)
        return self_training_loss(assigned, self.target)

    def embed(self, batch: GraphBatch) -> Tensor:
        return unit_rows(self.encoder(batch))

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.encoder.view_weights(batch)
