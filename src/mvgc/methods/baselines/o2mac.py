"""O2MAC: the one-to-multi graph autoencoder (Fan et al. 2020)."""

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.graph.cuts import block_weights, modularity
from mvgc.graph.smoothing import smooth
from mvgc.methods.baselines.edge_loss import EdgeLoss
from mvgc.methods.baselines.gae import GAE
from mvgc.methods.baselines.gcn import named_view
from mvgc.methods.inputs import node_features
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import unit_rows
from mvgc.ops.self_training import log_assignment, self_training_loss, sharpened_target
from mvgc.settings.baselines import O2MACSettings


class O2MAC(GAE):
    """A GCN on one view gives Z (N, latent), and `sigmoid(Z W_v Z^T)` reconstructs every view v.

    Self-training joins in after `self_training_from` epochs.
    """

    target: Tensor

    settings: O2MACSettings

    def prepare(self, batch: GraphBatch) -> None:
        x = node_features(batch, self.settings.components)
        chosen = (
            self.informative_view(batch, x)
            if self.settings.view is None
            else named_view(batch, self.settings.view)
        )
        self.layout = {"chosen": [chosen], "width": x.shape[1]}
        self.build(**self.layout)
        self.decoders = nn.Parameter(torch.eye(self.settings.latent).repeat(len(batch.views), 1, 1))
        self.edge_losses = nn.ModuleList(EdgeLoss(view, balanced=True) for view in batch.sources)
        self.centres = nn.Parameter(torch.zeros(self.n_clusters, self.settings.latent))
        self.register_buffer("target", torch.zeros(batch.n_nodes, self.n_clusters))

    def informative_view(self, batch: GraphBatch, x: Tensor) -> int:
        """The view whose smoothed features give the clusters of highest modularity, summed over all views."""
        k, scores = self.n_clusters, []
        for view in batch.views:
            labels = kmeans(unit_rows(smooth(view.normalised, x, hops=2, keep=0.0)), k).labels
            scores.append(sum(modularity(block_weights(judge, labels, k)) for judge in batch.views))
        return int(torch.tensor(scores).argmax())

    def training_step(self, batch: GraphBatch) -> Tensor:
        z = self.encoder(batch, self.settings.noise)
        edges = [loss(z @ decoder, z) for loss, decoder in zip(self.edge_losses, self.decoders, strict=True)]
        terms = {"edges": torch.stack(edges).sum()}
        if self.settings.self_training_weight and self.current_epoch >= self.settings.self_training_from:
            terms["self_training"] = self.settings.self_training_weight * self.self_training(unit_rows(z))
        return self.objective(**terms)

    def self_training(self, z: Tensor) -> Tensor:
        elapsed = self.current_epoch - self.settings.self_training_from
        if elapsed == 0:
            self.centres.data.copy_(kmeans(z, self.n_clusters).centres)
        assigned = log_assignment(z, self.centres)
        if elapsed % self.settings.refresh_interval == 0:
            self.target = sharpened_target(assigned)
        return self_training_loss(assigned, self.target)
