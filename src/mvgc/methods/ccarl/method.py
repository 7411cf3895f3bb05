"""CCARL: "Learn from Global Rather Than Local: Consistent Context-Aware Representation Learning for
Multi-View Graph Clustering" (2025). Equation numbers are the paper's; N nodes, M anchors, V views.
"""

import inspect
from typing import Any

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.methods.auto.judge import best_supported
from mvgc.methods.base import Method
from mvgc.methods.ccarl.alignment import POT_SOLVERS, Alignment
from mvgc.methods.ccarl.layers import ElementAttention, GCNEncoder, LinearEncoder
from mvgc.methods.ccarl.settings import Settings
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import row_blocks, sample_rows, unit_rows
from mvgc.ops.self_training import log_assignment, self_training_loss, sharpened_target
from mvgc.ops.transport_pot import BYTES_PER_NODE_PAIR

# For views that mislead, that complement the features, and that say more than the features do.
KEEP_CANDIDATES = (0.8, 0.3, 0.0)


class CCARL(Method):
    """Aligns every view to one set of anchors, and describes each node by its similarity to them."""

    __signature__ = inspect.signature(Settings)

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings(**settings)
        super().__init__(self.settings.epochs, self.settings.lr, self.settings.weight_decay)

    def prepare(self, batch: GraphBatch) -> None:
        settings = self.settings
        self.encoder = self._new_encoder(batch).to(batch.device)
        z = self._scaled(self._encode(batch).mean(0))
        n_anchors = min(self._anchor_count(), batch.n_nodes)
        if settings.anchor_start == "kmeans":
            anchors = kmeans(z, n_anchors, restarts=max(1, 10 * self.n_clusters // n_anchors)).centres
        else:
            anchors = nn.init.xavier_uniform_(z.new_empty(n_anchors, z.shape[1]))
        self.anchors = nn.Parameter(self._scaled(anchors))
        sizes = torch.ones_like(anchors[:, 0])
        if settings.anchor_marginal == "start":
            sizes += torch.bincount((z @ self.anchors.T).argmax(1), minlength=n_anchors)
        self.alignment = Alignment(settings, len(batch.views), batch.n_nodes, sizes / sizes.sum())
        self.attention = (
            ElementAttention(z.shape[1], settings.attention_hidden) if settings.attention else None
        )
        self.centres = nn.Parameter(z.new_zeros(self.n_clusters, n_anchors))

    def training_step(self, batch: GraphBatch) -> Tensor:
        """Algorithm 1. Targets come from the whole graph without dropout; the losses see `rows`, with it."""
        settings = self.settings
        rows = sample_rows(batch.n_nodes, settings.nodes_per_step, batch.device)
        with torch.no_grad():
            clean = self._encode(batch)
            plans = self.alignment(batch.views, self._to_anchors(clean))  # Eqs. 2-6
            self.record_views(batch, "view_weight", self._mean_attention(clean[:, rows]))
        z = self._encode(batch, rows, settings.dropout)  # Eq. 1
        losses = {"alignment": self._alignment_loss(z, plans[:, rows])}  # Eqs. 7 and 8
        if (weight := settings.self_training_weight) and self.current_epoch >= settings.self_training_from:
            losses["self_training"] = weight * self._self_training_loss(z, clean[:, rows])  # Eqs. 9-12
        return self.objective(**losses)  # Eq. 13

    def embed(self, batch: GraphBatch) -> Tensor:
        z = self._encode(batch)
        return torch.cat([self._context(z[:, rows]) for rows in row_blocks(batch.n_nodes, z[:, 0].numel())])

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self._mean_attention(
            self._encode(batch, sample_rows(batch.n_nodes, self.settings.nodes_per_step, batch.device))
        )

    def configure_optimizers(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "adam":
            return super().configure_optimizers()
        return torch.optim.SGD(self.parameters(), self.lr, momentum=0.9, weight_decay=self.weight_decay)

    def memory_needed(self, batch: GraphBatch) -> tuple[float, str]:
        settings = self.settings
        if settings.solver in POT_SOLVERS:
            return BYTES_PER_NODE_PAIR * batch.n_nodes**2, "Use method.solver=matrix_free."
        per_node_and_view = 3 * settings.latent + 3 * self._anchor_count()
        per_node_and_view += 3 * settings.hidden * settings.hops if settings.encoder == "gcn" else 0
        cure = "Pick fewer dataset.views, lower method.latent, or use method=auto."
        return 4 * per_node_and_view * batch.n_nodes * len(batch.views), cure

    def _new_encoder(self, batch: GraphBatch) -> nn.Module:
        settings, k = self.settings, self.n_clusters
        if settings.encoder == "gcn":
            return GCNEncoder(batch, settings.hidden, settings.latent, settings.hops)
        x = unit_rows(batch.components(settings.hidden))

        def encoder(keep: float) -> LinearEncoder:
            return LinearEncoder(batch, x, max(settings.latent, k), settings.hops, keep).to(batch.device)

        if settings.keep != "auto":
            return encoder(float(settings.keep))
        candidates = {keep: kmeans(encoder(keep).untrained_consensus(), k).labels for keep in KEEP_CANDIDATES}
        return encoder(best_supported(batch.views, x, k, candidates))

    def _anchor_count(self) -> int:
        return self.settings.anchors or (4 * self.n_clusters if self.n_clusters <= 16 else self.n_clusters)

    def _alignment_loss(self, z: Tensor, plans: Tensor) -> Tensor:
        """Eqs. 7 and 8: the cross-entropy from each view's plan (V, n, M) to the views' mean transfer."""
        transfer = (self._to_anchors(z).mT / self.settings.temperature).softmax(1).mean(0)
        return -(plans.mean(0).T * transfer.clamp_min(1e-12).log()).sum(0).mean()

    def _self_training_loss(self, z: Tensor, clean: Tensor) -> Tensor:
        """Eqs. 10-12. The centres start at k-means, in the epoch that switches this loss on."""
        with torch.no_grad():
            context = self._context(clean)
            if self.current_epoch == self.settings.self_training_from:
                self.centres.copy_(kmeans(context, self.n_clusters).centres)
            target = sharpened_target(log_assignment(context, self.centres, self.settings.xi))
        return self_training_loss(log_assignment(self._context(z), self.centres, self.settings.xi), target)

    def _encode(self, batch: GraphBatch, rows: Tensor | slice = slice(None), drop: float = 0.0) -> Tensor:
        return self._scaled(self.encoder(batch, rows, drop))

    def _context(self, z: Tensor) -> Tensor:
        """Eq. 9 and `Z_c = Z P^T`: from (V, n, latent) to (n, M)."""
        fused = z.mean(0) if self.attention is None else (self.attention(z) * z).sum(0)
        return self._to_anchors(self._scaled(fused))

    def _mean_attention(self, z: Tensor) -> Tensor:
        return z.new_full((len(z),), 1 / len(z)) if self.attention is None else self.attention(z).mean((1, 2))

    def _to_anchors(self, z: Tensor) -> Tensor:
        return z @ self._scaled(self.anchors).T

    def _scaled(self, x: Tensor) -> Tensor:
        return unit_rows(x) if self.settings.unit_length else x
