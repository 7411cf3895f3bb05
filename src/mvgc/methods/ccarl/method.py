"""CCARL: "Learn from Global Rather Than Local: Consistent Context-Aware Representation Learning for
Multi-View Graph Clustering" (2025). Equation numbers are the paper's; N nodes, M anchors, V views.
"""

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.methods.ccarl.alignment import POT_SOLVERS, Alignment
from mvgc.methods.ccarl.layers import ElementAttention, GCNEncoder, LinearEncoder
from mvgc.methods.inputs import filled_from_other_views, node_features, smoothed_features
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import row_blocks, sample_rows, unit_rows
from mvgc.ops.randomness import glorot
from mvgc.ops.self_training import log_assignment, self_training_loss, sharpened_target
from mvgc.ops.transport_pot import BYTES_PER_NODE_PAIR
from mvgc.selection.judge import best_supported
from mvgc.settings.ccarl import CCARLSettings

# For views that mislead, that complement the features, and that say more than the features do.
KEEP_CANDIDATES = (0.8, 0.3, 0.0)


class CCARL(Method):
    """Aligns every view to one set of anchors, and describes each node by its similarity to them."""

    settings: CCARLSettings
    embeds_any_graph = True
    wants_cures = True

    @property
    def plans(self) -> Tensor:
        """Each view's last transport plan from the fitted nodes to the anchors, (V, N, M), of mass 1."""
        return self.alignment.assignments / self.alignment.assignments.shape[1]

    def prepare(self, batch: GraphBatch) -> None:
        settings, is_linear = self.settings, self.settings.encoder == "linear"
        x = batch.components(settings.hidden) if is_linear else batch.scaled_features
        keep = self._choose_keep(batch) if is_linear and settings.keep == "auto" else settings.keep
        self.layout = {"n_views": len(batch.views), "width": x.shape[1], "keep": keep}
        self.encoder = self._new_encoder(**self.layout).to(batch.device)
        z = self._scaled(self._encode(batch).mean(0))
        n_anchors = min(self._anchor_count(), batch.n_nodes)
        if settings.anchor_start == "kmeans":
            anchors = kmeans(z, n_anchors, restarts=max(1, 10 * self.n_clusters // n_anchors)).centres
        else:
            anchors = glorot(n_anchors, z.shape[1]).to(z.device)
        self.anchors = nn.Parameter(self._scaled(anchors))
        sizes = torch.ones_like(anchors[:, 0])
        if settings.anchor_marginal == "start":
            sizes += torch.bincount((z @ self.anchors.T).argmax(1), minlength=n_anchors)
        self.alignment = Alignment(settings, len(batch.views), batch.n_nodes, sizes / sizes.sum())
        self.attention = self._new_attention(z.shape[1])
        self.centres = nn.Parameter(z.new_zeros(self.n_clusters, n_anchors))

    def build(self, n_views: int, width: int, keep: float) -> None:
        self.encoder = self._new_encoder(n_views, width, keep)
        self.attention = self._new_attention(self.settings.latent)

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

    def _new_encoder(self, n_views: int, width: int, keep: float) -> nn.Module:
        settings = self.settings
        if settings.encoder == "gcn":
            return GCNEncoder(n_views, [width, *[settings.hidden] * (settings.hops - 1), settings.latent])
        return LinearEncoder(n_views, width, self._linear_latent(), (settings.hidden, settings.hops, keep))

    def _new_attention(self, latent: int) -> ElementAttention | None:
        return ElementAttention(latent, self.settings.attention_hidden) if self.settings.attention else None

    def _choose_keep(self, batch: GraphBatch) -> float:
        """By the clusters of the untrained encoder's mean over the views."""
        settings, k = self.settings, self.n_clusters

        def clusters(keep: float) -> Tensor:
            z = smoothed_features(batch, settings.hidden, settings.hops, keep)[:, :, : self._linear_latent()]
            return kmeans(unit_rows(unit_rows(z).mean(0)), k).labels

        candidates = {keep: clusters(keep) for keep in KEEP_CANDIDATES}
        return best_supported(batch, node_features(batch, settings.hidden), k, candidates)

    def _linear_latent(self) -> int:
        return max(self.settings.latent, self.n_clusters)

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
        z = self._scaled(self.encoder(batch, rows, drop))
        return self._scaled(filled_from_other_views(z, batch.in_view[:, rows])) if batch.has_gaps else z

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
