"""GAE and VGAE: graph autoencoders, plain and variational (Kipf and Welling 2016)."""

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.methods.baselines.edge_loss import EdgeLoss
from mvgc.methods.baselines.gcn import GCN, named_view
from mvgc.ops.matrix import unit_rows
from mvgc.ops.randomness import normal_like
from mvgc.settings.baselines import GAESettings


class GAE(Method):
    """A GCN embeds the nodes as Z (N, latent), and `sigmoid(Z Z^T)` reconstructs the edges.

    The graph is the named `view`, or else the union of the views, in which each counts equally.
    """

    settings: GAESettings
    embeds_any_graph = True
    outputs_per_dimension = 1

    def prepare(self, batch: GraphBatch) -> None:
        view = self.settings.view
        chosen = list(range(len(batch.views))) if view is None else [named_view(batch, view)]
        self.layout = {"chosen": chosen, "width": batch.components(self.settings.components).shape[1]}
        self.build(**self.layout)
        self.edge_losses = nn.ModuleList(EdgeLoss(batch.sources[v], balanced=True) for v in chosen)

    def build(self, chosen: list[int], width: int) -> None:
        widths = width, self.settings.hidden, self.settings.latent * self.outputs_per_dimension
        self.encoder = GCN(chosen, self.settings.components, widths)

    def training_step(self, batch: GraphBatch) -> Tensor:
        return self.objective(edges=self.reconstruction(self.encoder(batch)))

    def reconstruction(self, z: Tensor) -> Tensor:
        return torch.stack([loss(z, z) for loss in self.edge_losses]).mean() / 2

    def embed(self, batch: GraphBatch) -> Tensor:
        # A row's length mostly follows its node's degree, which would mislead k-means.
        return unit_rows(self.encoder(batch)[:, : self.settings.latent])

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
            edges=self.reconstruction(mean + spread * normal_like(mean)),
            prior=divergence / batch.n_nodes**2,
        )
