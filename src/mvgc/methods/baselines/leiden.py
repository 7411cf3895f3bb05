"""Leiden (Traag, Waltman and van Eck 2019) on the sum of the views and the features' nearest neighbours."""

import math

import numpy as np
import scipy.sparse as sp
import torch
from graspologic_native import leiden_csr
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.graph.edges import listed_edges
from mvgc.graph.knn import knn_view
from mvgc.graph.operators import MatrixAdjacency
from mvgc.graph.views import SharedEntity, as_view
from mvgc.methods.base import Method
from mvgc.ops.kmeans import Partition, cluster_means, indicators
from mvgc.ops.randomness import stream
from mvgc.settings.baselines import LeidenSettings

RESOLUTIONS, BISECTIONS = (1e-3, 1e3), 14
# Further communities, mostly tiny components, are pooled in one: each would cost memory for every node.
MOST_CLUSTERS = 500


class Leiden(Method):
    """Maximises modularity. If the number of clusters is given, the resolution is bisected to reach it."""

    settings: LeidenSettings
    chooses_n_clusters = True
    labels: Tensor

    def prepare(self, batch: GraphBatch) -> None:
        seed = int(torch.randint(2**31, (), generator=stream()))
        self.graph = self.summed(batch, seed)
        labels = self.bisected(seed) if self.n_clusters else self.communities(self.settings.resolution, seed)
        self.register_buffer(
            "labels", torch.from_numpy(labels).clamp_max(max(self.n_clusters, MOST_CLUSTERS) - 1)
        )

    def summed(self, batch: GraphBatch, seed: int) -> sp.csr_array:
        """Every graph has the same total weight in it."""
        graphs = [listed_edges(view) if isinstance(view, SharedEntity) else view for view in batch.sources]
        if batch.has_features and not batch.encoders.views_are_derived:
            x = batch.components(self.settings.components).cpu().numpy()
            graphs.append(as_view("neighbours", knn_view(x, self.settings.neighbours, seed)))
        total = sp.csr_array((batch.n_nodes, batch.n_nodes))
        return sum((graph * (batch.n_nodes / graph.sum(dtype=float)) for graph in graphs if graph.nnz), total)

    def communities(self, resolution: float, seed: int) -> np.ndarray:
        """Numbered from the largest down. The nodes without any edge are one."""
        graph, labels = self.graph, np.zeros(self.graph.shape[0], dtype=np.int64)
        if graph.nnz:
            pieces = graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(float)
            _, found = leiden_csr(
                *pieces, len(labels), resolution, iterations=self.settings.iterations, seed=seed
            )
            labels[list(found)] = 1 + np.array(list(found.values()))
            labels[np.diff(graph.indptr) == 0] = 0
        return np.argsort(-np.bincount(labels), kind="stable").argsort()[labels]

    def bisected(self, seed: int) -> np.ndarray:
        """At the least resolution that gives enough sizeable communities. The rest join by their edges."""
        k, (low, high) = self.n_clusters, RESOLUTIONS
        sizeable, kept = self.graph.shape[0] / (10 * k), None
        for _ in range(BISECTIONS):
            middle = math.sqrt(low * high)
            labels = self.communities(middle, seed)
            sizes = np.bincount(labels)
            count = int((sizes >= min(sizeable, sizes[0] / 10)).sum())
            low, high, kept = (middle, high, kept) if count < k else (low, middle, labels)
            if count == k:
                break
        labels = labels if kept is None else kept
        members = sp.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
        nearest = (members.T @ self.graph @ members)[:, :k].argmax(1)
        return np.where(labels < k, labels, nearest[labels])

    def embed(self, batch: GraphBatch) -> Tensor:
        """The share of each node's edges that go to each cluster, beside its own cluster."""
        members = indicators(self.labels, int(self.labels.max()) + 1)
        return members + MatrixAdjacency(self.graph.astype(np.float32)).to(members.device).neighbour_mean(
            members
        )

    def partition(self, embedding: Tensor) -> Partition:
        return Partition(self.labels, cluster_means(embedding, self.labels, int(self.labels.max()) + 1))
