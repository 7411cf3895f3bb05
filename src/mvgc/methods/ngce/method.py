"""NGCE: "Multi-View Graph Clustering via Node-Guided Contrastive Encoding" (2025).

Equation numbers are the paper's; N nodes, d features, V views, k clusters.
"""

import copy
import inspect
from typing import Any

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.graph.operators import as_operator
from mvgc.graph.sampling import induced, snowball
from mvgc.methods.auto.judge import best_supported
from mvgc.methods.base import Method
from mvgc.methods.ngce.autoencoder import Autoencoder
from mvgc.methods.ngce.consensus import Codes, Consensus
from mvgc.methods.ngce.losses import contrast_loss, recovery_loss
from mvgc.methods.ngce.settings import JOINT_GRAPHS, Settings
from mvgc.methods.reconstruction import FeatureTarget
from mvgc.ops.kmeans import cluster_means, kmeans
from mvgc.ops.matrix import Matrix, row_blocks, sample_rows, unit_rows
from mvgc.ops.neighbours import nearest_neighbours
from mvgc.ops.randomness import dropout, keep_mask, seeded

# Rows of this length use tanh's range without saturating it.
INPUT_LENGTH = 3.0
CODES_PER_CLUSTER = 2
# Refreshes that settle the homophily and view weights of a graph that was not trained on whole.
SETTLING_REFRESHES = 2


class NGCE(Method):
    """Joins each view's edges with the similarity of learnt codes, and propagates the codes over the result.

    Training has two stages: reconstruction and masked recovery throughout, and contrast from `contrast_from`.
    """

    __signature__ = inspect.signature(Settings)
    neighbours: Tensor
    centres: Tensor

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings(**settings)
        super().__init__(self.settings.epochs, self.settings.lr, self.settings.weight_decay)
        self._whole: tuple[Consensus, Codes] | None = None

    def prepare(self, batch: GraphBatch) -> None:
        """A graph past `training_nodes` is trained on a piece of it. The encoders then serve every node."""
        settings, k = self.settings, self.n_clusters
        whole = batch.n_nodes <= settings.training_nodes
        nodes = slice(None) if whole else snowball(batch.views, settings.training_nodes)
        components = self._components(batch)
        self.inputs = self._inputs(batch, nodes)
        if settings.target == "features":
            self.target = FeatureTarget(batch.raw_features[nodes]).to(batch.device)
        else:
            self.target = FeatureTarget(components[nodes].cpu().numpy(), keep_proportions=True).to(
                batch.device
            )
        self.autoencoders = self._new_autoencoders(len(batch.views)).to(batch.device)
        self.first_labels = kmeans(components, k).labels
        self.form = self._choose_form(batch) if settings.joint_graph == "auto" else settings.joint_graph
        sources = batch.sources if whole else [induced(view, nodes) for view in batch.sources]  # type: ignore[arg-type]
        views = batch.views if whole else [as_operator(view).to(batch.device) for view in sources]
        self.consensus = Consensus(views, sources, settings, self.form, self.first_labels[nodes], k)
        self._refresh(neighbours=True)

    def training_step(self, batch: GraphBatch) -> Tensor:
        settings, epoch = self.settings, self.current_epoch
        contrasts = bool(settings.contrast_weight) and epoch >= settings.contrast_from
        if epoch and (epoch % settings.refresh_interval == 0 or epoch == settings.contrast_from):
            self._refresh(neighbours=contrasts)
        self.record_views(batch, "homophily", self.consensus.homophily)
        self.record_views(batch, "view_weight", self.consensus.weights / self.consensus.weights.sum())

        codes = self._encode(self.inputs, settings.input_dropout)  # Eqs. 1 and 3
        columns = sample_rows(self.target.width, settings.columns_per_step, batch.device)
        x = self.target.columns(columns)
        losses = {}
        if settings.reconstruction_weight:
            losses["reconstruction"] = settings.reconstruction_weight * self._reconstruction(
                codes, x, columns
            )
        if settings.recovery_weight:
            losses["recovery"] = settings.recovery_weight * self._recovery(codes, x)
        if contrasts:
            losses["contrast"] = settings.contrast_weight * self._contrast(codes)
        return self.objective(**losses)  # Eq. 15

    def embed(self, batch: GraphBatch) -> Tensor:
        consensus, codes = self._on_whole_graph(batch)
        return consensus(codes)

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self._on_whole_graph(batch)[0].weights

    def on_train_batch_start(self, *_: Any) -> None:
        self._whole = None

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._whole = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        encoders = [p for network in self._networks() for p in network.encoder_parameters()]
        decoders = [p for network in self._networks() for p in network.decoder_parameters()]
        groups: list[dict[str, Any]] = [
            {"params": encoders, "lr": self.settings.encoder_lr},
            {"params": decoders},
        ]
        return torch.optim.Adam(groups, lr=self.lr, weight_decay=self.weight_decay, fused=True)

    def memory_needed(self, batch: GraphBatch) -> tuple[float, str]:
        if self.settings.similarity == "features" and self.settings.inputs == "features":
            width = batch.raw_features.shape[1]
            return 4 * width * (width + 4 * batch.n_nodes * len(batch.views)), "Use method.inputs=components."
        per_node = 4 * self.settings.hidden + len(batch.views) * (6 * self._latent() + 20)
        return 4 * per_node * batch.n_nodes, "Pick fewer dataset.views, or use method=auto."

    def _reconstruction(self, codes: Codes, x: Tensor, columns: Tensor | slice) -> Tensor:
        """Eqs. 2 and 6, summed over views."""
        noisy = [dropout(z, self.settings.dropout, self.training) for z in codes.z]
        outputs = [network.decode(z, columns) for network, z in zip(self._networks(), noisy, strict=True)]
        return torch.stack([self.target.loss(output, x) for output in outputs]).sum()

    def _recovery(self, codes: Codes, x: Tensor) -> Tensor:
        """Eqs. 7-9, summed over views: the joint graph must restore masked features."""
        masked, width = x * keep_mask(x, self.settings.mask), self.target.width
        recovered = [self.consensus.propagate(graph, masked) for graph in self.consensus.joint_graphs(codes)]
        loss = torch.stack([recovery_loss(h, x, width, self.settings.unit_length) for h in recovered]).sum()
        return loss * (width / len(x)) if self.settings.paper_scales else loss

    def _contrast(self, codes: Codes) -> Tensor:
        fused = self.consensus(codes)
        rows = sample_rows(len(fused), self.settings.nodes_per_step, fused.device)
        loss = contrast_loss(fused, rows, self.neighbours, self.consensus.labels, self.centres)
        return loss * len(codes.z) if self.settings.paper_scales else loss

    @torch.no_grad()
    def _refresh(self, neighbours: bool) -> None:
        fused = self.consensus.refresh(self._encode(self.inputs))
        self.register_buffer("centres", cluster_means(fused, self.consensus.labels, self.n_clusters))
        if neighbours:
            self.register_buffer("neighbours", nearest_neighbours(fused, self.settings.neighbours))

    def _choose_form(self, batch: GraphBatch) -> str:
        if not batch.has_features:
            return "adjacency"  # similarities would only repeat the edges, and could not judge them
        codes = self._encode_all(batch)
        candidates = {form: self._settled(batch, codes, form).labels for form in JOINT_GRAPHS}
        return best_supported(batch.views, self._components(batch), self.n_clusters, candidates)

    def _on_whole_graph(self, batch: GraphBatch) -> tuple[Consensus, Codes]:
        if batch.n_nodes <= self.settings.training_nodes:
            return self.consensus, self._encode(self.inputs)
        # On a stream of its own, so that it cannot matter who asks first.
        if self._whole is None:
            with seeded(0, batch.device):
                codes = self._encode_all(batch)
                self._whole = self._settled(batch, codes, self.form), codes
        return self._whole

    def _settled(self, batch: GraphBatch, codes: Codes, form: str) -> Consensus:
        consensus = Consensus(
            batch.views, batch.sources, self.settings, form, self.first_labels, self.n_clusters
        )
        for _ in range(SETTLING_REFRESHES):
            consensus.refresh(codes)
        return consensus

    def _encode(self, inputs: Matrix | Tensor, drop: float = 0.0) -> Codes:
        noisy = dropout(inputs, drop, self.training) if isinstance(inputs, Tensor) else inputs
        z = [network.encode(noisy) for network in self._networks()]
        if self.settings.similarity == "codes":
            return Codes(z, z)
        x = inputs if isinstance(inputs, Tensor) else inputs @ torch.eye(inputs.shape[1], device=z[0].device)
        return Codes(z, [unit_rows(x)] * len(z))

    def _encode_all(self, batch: GraphBatch) -> Codes:
        if batch.n_nodes <= self.settings.training_nodes:
            return self._encode(self.inputs)
        blocks = [
            self._encode(self._inputs(batch, rows))
            for rows in row_blocks(batch.n_nodes, self.settings.hidden)
        ]
        return Codes(
            *([torch.cat(view) for view in zip(*part, strict=True)] for part in zip(*blocks, strict=True))
        )

    def _inputs(self, batch: GraphBatch, nodes: Any) -> Matrix | Tensor:
        if self.settings.inputs == "features":
            return Matrix(batch.raw_features[nodes]).to(batch.device)
        return INPUT_LENGTH * unit_rows(
            batch.components(self.settings.hidden, self.settings.scale_features)[nodes]
        )

    def _components(self, batch: GraphBatch) -> Tensor:
        return unit_rows(batch.components(self.settings.hidden, self.settings.scale_features))

    def _new_autoencoders(self, n_views: int) -> nn.ModuleList:
        sizes = self.inputs.shape[1], self.settings.hidden, self._latent(), self.target.neutral_output()
        if self.settings.start == "random":
            return nn.ModuleList(Autoencoder(*sizes, identity=False) for _ in range(n_views))
        # One start for all views, so that their codes can be added up.
        first = Autoencoder(*sizes, identity=True)
        return nn.ModuleList(copy.deepcopy(first) for _ in range(n_views))

    def _latent(self) -> int:
        return max(self.settings.latent, CODES_PER_CLUSTER * self.n_clusters)

    def _networks(self) -> list[Autoencoder]:
        return list(self.autoencoders)  # type: ignore[arg-type]
