"""The method without settings: one configuration for every graph. docs/auto.md explains it."""

import math

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_counts
from mvgc.methods.auto.block_model import BlockModel
from mvgc.methods.auto.starts import COMPONENTS_PER_CLUSTER, smoothed_start, stacked_start
from mvgc.methods.base import Method
from mvgc.ops.kmeans import Partition, kmeans
from mvgc.ops.matrix import unit_rows

NODES_PER_COMPONENT = 8
# Components are divided by this power of their spread, so that a few frequent features do not decide alone.
WHITENING = 0.25
# The second start must be this many standard errors better than the first to replace it.
SIGNIFICANCE = 2.0
# In the embedding, a cluster this much less likely than the best counts as ruled out.
LOG_ODDS_FLOOR = -15.0


class Auto(Method):
    """Fits a block model from two starts, and keeps the fit that better predicts withheld features."""

    def __init__(self, components: int, rounds: int) -> None:
        super().__init__()
        require_counts(1, components=components, rounds=rounds)
        self.components, self.rounds = components, rounds

    def prepare(self, batch: GraphBatch) -> None:
        k = self.n_clusters
        x = self._features(batch)
        starts = [
            kmeans(smoothed_start(batch.views, x, k), k).labels,
            kmeans(stacked_start(batch.views, x, 2 * k), k).labels,
        ]
        model = BlockModel(batch.views, x, k)
        first, second = (model.fit(labels, self.rounds) for labels in starts)
        gain = second.log_likelihood(first.variance) - first.log_likelihood(first.variance)
        self.posterior = second if gain.mean() > SIGNIFICANCE * gain.std() / math.sqrt(len(gain)) else first

    def embed(self, batch: GraphBatch) -> Tensor:
        """Each node's log-odds of the clusters, centred and at unit length."""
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
        supported = min(self.components, batch.n_nodes // NODES_PER_COMPONENT)
        width = max(supported, COMPONENTS_PER_CLUSTER * self.n_clusters)
        x = batch.components(max(self.components, self.n_clusters))[:, :width]
        return unit_rows(x / x.std(0).clamp_min(1e-6) ** WHITENING)
