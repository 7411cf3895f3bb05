"""DuaLGR: dual label-guided graph refinement (Ling et al. 2023)."""

import torch
from sklearn.metrics import normalized_mutual_info_score
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import DivergedError
from mvgc.graph.cuts import block_weights, homophily
from mvgc.graph.operators import Adjacency
from mvgc.methods.base import Method
from mvgc.methods.baselines.edge_loss import EdgeLoss
from mvgc.methods.baselines.perceptron import Perceptron
from mvgc.methods.baselines.refined_graphs import RefinedGraphs
from mvgc.methods.inputs import node_features
from mvgc.ops.kmeans import cluster_means, kmeans
from mvgc.ops.matrix import sample_rows, unit_rows
from mvgc.ops.precision import full_precision
from mvgc.ops.self_training import log_assignment, self_training_loss, sharpened_target
from mvgc.settings.baselines import DuaLGRSettings

MAX_ORDER = 8
AGREEMENT_POWER = 3
PRETRAINING_DROPOUT = 0.1
SAMPLED_NODES = 512


class DuaLGR(Method):
    """Refine each view with two kinds of label, and encode the features over the views and their consensus.

    Soft labels, the codes of a pretrained autoencoder, add edges between similar nodes. Pseudo-labels tell
    how homophilic each view is, and so how many hops of it to trust.
    """

    inputs: Tensor  # (V + 1, N, d) the features over each refined view, then over the consensus
    weights: Tensor  # (V,) each view's part in the consensus

    settings: DuaLGRSettings

    def memory_needed(self, batch: GraphBatch) -> tuple[float, str]:
        return 4.0 * batch.n_nodes**2, "dualgr compares every pair of nodes. Choose another method."

    def prepare(self, batch: GraphBatch) -> None:
        self.x = node_features(batch, self.settings.components)
        self.edge_losses = nn.ModuleList(EdgeLoss(view, balanced=False) for view in batch.sources)
        self.encoder, self.decoder = self.autoencoder(self.settings.latent, drop=0.0)
        self.register_buffer("weights", torch.ones(len(batch.views)))
        self.to(batch.device)
        codes = self.soft_labels(batch)
        self.graphs = RefinedGraphs(self.x, codes, self.settings.similarity_threshold, self.settings.alpha)
        self.register_buffer("inputs", self.refined_features(batch, kmeans(codes, self.n_clusters).labels))
        z = unit_rows(self.encoder(self.inputs))
        # One set of labels places all centres, so that a cluster's number means the same in every view.
        labels = kmeans(z[-1], self.n_clusters).labels
        self.centres = nn.Parameter(torch.stack([cluster_means(h, labels, self.n_clusters) for h in z]))

    def autoencoder(self, width: int, drop: float) -> nn.ModuleList:
        sizes = [
            (self.x.shape[1], self.settings.hidden, width),
            (width, self.settings.hidden, self.x.shape[1]),
        ]
        return nn.ModuleList(Perceptron(*size, nn.Tanh(), drop) for size in sizes)

    def soft_labels(self, batch: GraphBatch) -> Tensor:
        """The unit codes (N, k) of an autoencoder that is trained to give back X and every view."""
        encoder, decoder = both = self.autoencoder(self.n_clusters, PRETRAINING_DROPOUT).to(batch.device)
        optimiser = torch.optim.Adam(both.parameters(), self.lr, weight_decay=self.weight_decay, fused=True)
        with torch.enable_grad():
            for _ in range(self.settings.pretraining_epochs):
                z, nodes = encoder(self.x), sample_rows(batch.n_nodes, SAMPLED_NODES, batch.device)
                optimiser.zero_grad()
                (self.feature_loss(decoder(unit_rows(z[nodes])), nodes) + self.edge_loss(z)).backward()
                optimiser.step()
        codes = unit_rows(encoder.eval()(self.x))
        if not codes.isfinite().all():
            raise DivergedError("The soft labels are not finite after pretraining. Try a lower method.lr.")
        return codes

    def training_step(self, batch: GraphBatch) -> Tensor:
        if self.current_epoch % self.settings.refresh_interval == 0:
            self.refresh(batch)
        nodes = sample_rows(batch.n_nodes, SAMPLED_NODES, batch.device)
        consensus = self.encoder(self.inputs[-1])
        z = unit_rows(torch.cat([self.encoder(self.inputs[:-1, nodes]), consensus[None, nodes]]))
        assigned = [log_assignment(h, centres) for h, centres in zip(z, self.centres, strict=True)]
        target = sharpened_target(assigned[-1])
        divergences = torch.stack([self_training_loss(each, target) for each in assigned])
        self.record_views(batch, "view_weight", self.weights / self.weights.sum())
        return self.objective(
            features=self.feature_loss(self.decoder(consensus[nodes].relu()), nodes),
            edges=self.edge_loss(unit_rows(consensus)),
            self_training=self.settings.self_training_weight * divergences.sum(),
        )

    def feature_loss(self, decoded: Tensor, nodes: Tensor | slice) -> Tensor:
        return self.settings.feature_weight * (decoded - self.x[nodes]).square().sum(1).mean()

    def edge_loss(self, z: Tensor) -> Tensor:
        return torch.stack([loss(z, z) for loss in self.edge_losses]).sum()

    @full_precision
    @torch.no_grad()
    def refresh(self, batch: GraphBatch) -> None:
        """Weight each view by its clusters' agreement with the consensus's, and refine the views again."""
        *per_view, labels = (
            kmeans(z, self.n_clusters, restarts=3).labels for z in unit_rows(self.encoder(self.inputs))
        )
        agreement = [normalized_mutual_info_score(own.cpu(), labels.cpu()) for own in per_view]
        self.weights = self.weights.new_tensor(agreement).clamp_min(1e-3) ** AGREEMENT_POWER
        self.inputs = self.refined_features(batch, labels)

    def refined_features(self, batch: GraphBatch, labels: Tensor) -> Tensor:
        orders = [self.order(view, labels) for view in batch.views]
        return self.graphs.features(batch.views, orders, self.weights)

    def order(self, view: Adjacency, labels: Tensor) -> int:
        """How many hops a walk can be expected to take before it leaves its cluster."""
        share = float(homophily(block_weights(view, labels, self.n_clusters)))
        return 0 if share <= self.settings.homophily_threshold else int(1 / max(1 - share, 1 / MAX_ORDER))

    def embed(self, batch: GraphBatch) -> Tensor:
        return unit_rows(self.encoder(self.inputs[-1]))

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.weights
