"""The method without settings: one configuration for every graph. docs/auto.md explains it."""

import math

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.methods.selection.block_model import BlockModel, Parameters
from mvgc.methods.selection.starts import COMPONENTS_PER_CLUSTER, smoothed_start, stacked_start
from mvgc.ops.kmeans import Partition, kmeans
from mvgc.ops.matrix import unit_rows
from mvgc.settings.auto import AutoSettings

NODES_PER_COMPONENT = 8
# Components are divided by this power of their spread, so that a few frequent features do not decide alone.
WHITENING = 0.25
# The second start must be this many standard errors better than the first to replace it.
SIGNIFICANCE = 2.0
# In the embedding, a cluster this much less likely than the best counts as ruled out.
LOG_ODDS_FLOOR = -15.0


class Auto(Method):
    """Fits a block model from two starts, and keeps the fit that better predicts withheld features."""

    settings: AutoSettings
    embeds_any_graph = True
    whitening: Tensor

    def prepare(self, batch: GraphBatch) -> None:
        k = self.n_clusters
        width = max(
            min(self.settings.components, batch.n_nodes // NODES_PER_COMPONENT), COMPONENTS_PER_CLUSTER * k
        )
        self.register_buffer(
            "whitening", self._components(batch)[:, :width].std(0).clamp_min(1e-6) ** WHITENING
        )
        x = self._features(batch)
        starts = [
            kmeans(smoothed_start(batch.views, x, k), k).labels,
            kmeans(stacked_start(batch.views, x, 2 * k), k).labels,
        ]
        model = BlockModel(batch.views, x, k)
        first, second = (model.fit(labels, self.settings.rounds) for labels in starts)
        variance = first.parameters.variance
        gain = second.log_likelihood(variance) - first.log_likelihood(variance)
        self.posterior = second if gain.mean() > SIGNIFICANCE * gain.std() / math.sqrt(len(gain)) else first
        for name, value in self.posterior.parameters._asdict().items():
            self.register_buffer(name, value)

    def embed(self, batch: GraphBatch) -> Tensor:
        """Each node's log-odds of the clusters, centred and at unit length."""
        if batch.is_later:
            model = Parameters(*map(self.get_buffer, Parameters._fields))
            logits = model.infer(batch.views, self._features(batch), self.settings.rounds)
        else:
            logits = self.posterior.logits
        odds = (logits - logits.amax(1, keepdim=True)).clamp_min(LOG_ODDS_FLOOR)
        return unit_rows(odds - odds.mean(1, keepdim=True))

    def partition(self, embedding: Tensor) -> Partition:
        """The most likely cluster. A cluster's centre is where a node that is certain of it lies."""
        certain = torch.eye(self.n_clusters, device=embedding.device) - 1 / self.n_clusters
        return Partition(embedding.argmax(1), unit_rows(certain))

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return self.posterior.view_evidence

    def memory_needed(self, batch: GraphBatch) -> tuple[float, str]:
        per_node = (12 + len(batch.views)) * self.n_clusters + 256 * len(batch.views)
        return 4 * per_node * batch.n_nodes, "Ask for fewer clusters, or pick fewer dataset.views."

    def _features(self, batch: GraphBatch) -> Tensor:
        """As many principal components as the nodes can support, with the largest damped, at unit length."""
        return unit_rows(self._components(batch)[:, : len(self.whitening)] / self.whitening)

    def _components(self, batch: GraphBatch) -> Tensor:
        return batch.components(max(self.settings.components, self.n_clusters))
