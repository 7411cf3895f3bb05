"""GAE and VGAE: graph autoencoders, plain and variational (Kipf and Welling 2016)."""

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_counts
from mvgc.methods.base import Method
from mvgc.methods.baselines.edge_loss import EdgeLoss
from mvgc.methods.baselines.gcn import GCN, named_view
from mvgc.methods.baselines.inputs import node_features
from mvgc.ops.matrix import unit_rows


class GAE(Method):
    """A GCN embeds the nodes as Z (N, latent), and `sigmoid(Z Z^T)` reconstructs the edges.

    The graph is the named `view`, or else the union of the views, in which each counts equally.
    """

    outputs_per_dimension = 1

    def __init__(
        self,
        view: str | None,
        components: int,
        hidden: int,
        latent: int,
        epochs: int,
        lr: float,
        weight_decay: float,
    ) -> None:
        super().__init__(epochs, lr, weight_decay)
        require_counts(1, components=components, hidden=hidden, latent=latent)
        self.view, self.components, self.hidden, self.latent = view, components, hidden, latent

    def prepare(self, batch: GraphBatch) -> None:
        chosen = range(len(batch.views)) if self.view is None else [named_view(batch, self.view)]
        x = node_features(batch, self.components)
        self.encoder = GCN(batch, chosen, x, self.hidden, self.latent * self.outputs_per_dimension)
        self.edge_losses = nn.ModuleList(EdgeLoss(batch.sources[v], balanced=True) for v in chosen)

    def training_step(self, batch: GraphBatch) -> Tensor:
        return self.objective(edges=self.reconstruction(self.encoder(batch)))

    def reconstruction(self, z: Tensor) -> Tensor:
        return torch.stack([loss(z, z) for loss in self.edge_losses]).mean() / 2

    def embed(self, batch: GraphBatch) -> Tensor:
        # A row's length mostly follows its node's degree, which would mislead k-means.
        return unit_rows(self.encoder(batch)[:, : self.latent])

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.encoder.view_weights(batch)


class VGAE(GAE):
    """The GCN gives each node a Gaussian, which is drawn toward the standard one. The means are clustered."""

    outputs_per_dimension = 2

    def training_step(self, batch: GraphBatch) -> Tensor:
        mean, log_spread = self.encoder(batch).chunk(2, dim=1)
        spread = log_spread.exp()
        divergence = ((mean.square() + spread.square() - 1) / 2 - log_spread).sum()
        return self.objective(
            edges=self.reconstruction(mean + spread * torch.randn_like(mean)),
            prior=divergence / batch.n_nodes**2,
        )
