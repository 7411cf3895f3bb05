"""Assign the nodes of a later graph to the fitted clusters, without training."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.data.encoders import Encoders
from mvgc.graph.multiview import MultiViewGraph
from mvgc.methods.base import Method
from mvgc.model.nearest import FittedNodes
from mvgc.ops.kmeans import Partition, confidence, nearest_centre


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that this takes beside the method's weights. Unless `by_method`, the fitted `nodes` decide."""

    encoders: Encoders
    centres: Tensor
    by_method: bool
    nodes: FittedNodes | None

    @classmethod
    def of(cls, method: Method, batch: GraphBatch, partition: Partition, certainty: Tensor) -> Self:
        # A few new rows of a table have no neighbours among themselves. Theirs are among the fitted rows.
        by_method = method.embeds_any_graph and not (batch.encoders.views_are_derived and method.uses_views)
        nodes = (
            None if by_method and batch.has_features else FittedNodes.of(batch, partition.labels, certainty)
        )
        return cls(batch.encoders, partition.centres.detach().cpu(), by_method, nodes)

    @torch.no_grad()
    def assign(self, method: Method, graph: MultiViewGraph, seed: int) -> tuple[Tensor, Tensor]:
        """Each node's cluster and confidence."""
        batch = GraphBatch(graph, encoders=self.encoders)
        if self.nodes and not batch.has_features:
            self.nodes.require_among(batch)
        if self.nodes and not self.by_method:
            return self.nodes.vote(batch)
        with method.seeded(seed, method.device):
            embedding = method.eval().embed(batch.to(method.device))
        centres = self.centres.to(embedding)
        labels = nearest_centre(embedding, centres)
        return labels, confidence(embedding, Partition(labels, centres))
