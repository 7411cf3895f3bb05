"""What a method gets to see of a graph: everything but the labels."""

import copy
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from mvgc.data.encoders import Encoders
from mvgc.features.components import Gaps, Projection
from mvgc.features.scaling import FeatureMatrix, side_by_side
from mvgc.graph.multiview import MultiViewGraph
from mvgc.graph.operators import Adjacency, as_operator
from mvgc.graph.spectrum import Structure
from mvgc.ops.matrix import Matrix

T = TypeVar("T")
# `cache(key, compute)` returns `compute()`, or what it returned for that key and this graph before.
Cache = Callable[[str, Callable[[], Any]], Any]

STRUCTURAL_FEATURES = 64


class GraphBatch:
    """The whole graph, ready for tensor code. Methods treat it as read-only.

    It fits `encoders` to the graph or, given those of an earlier fit, applies them: it `is_later`.

    Attributes:
        views: Each view as an operator, in the order of `view_names`, with a mean weight of 1.
        sources: The same views as SciPy matrices or `SharedEntity` tables, for listing edges.
        blocks: Each block of features by name: its scaled `values`, and who is `present`.
    """

    def __init__(
        self, graph: MultiViewGraph, cache: Cache | None = None, encoders: Encoders | None = None
    ) -> None:
        self.n_nodes, self.node_ids = graph.n_nodes, graph.node_ids
        self.device = torch.device("cpu")
        self.is_later = encoders is not None
        self._cache: Cache = cache or (lambda _, compute: compute())
        self._remembered: dict[Hashable, Any] = {}
        if encoders is None:
            self._raw_blocks = graph.blocks
            encoders, self.blocks = self._cache("blocks", lambda: Encoders.fit_transform(graph))
        else:
            self._raw_blocks = encoders.read_blocks(graph)
            self.blocks = {name: encoders.blocks[name].scale(x) for name, x in self._raw_blocks.items()}
        self.encoders: Encoders = encoders
        self.has_features = bool(self.blocks)
        self.view_names = list(encoders.view_units)
        self.sources = encoders.read_views(graph, self.is_later)
        self.views: list[Adjacency] = self._cache("operators", lambda: list(map(as_operator, self.sources)))

    def to(self, device: torch.device, **_: Any) -> "GraphBatch":
        if device == self.device:
            return self
        moved = copy.copy(self)
        moved.device, moved._remembered = device, {}
        moved.views = [copy.deepcopy(view).to(device) for view in self.views]
        return moved

    @property
    def in_block(self) -> Tensor:
        """(B, N): whether each block has a row for each node."""
        masks = np.array([block.present for block in self.blocks.values()], dtype=bool)
        return torch.from_numpy(masks.reshape(-1, self.n_nodes)).to(self.device)

    @property
    def in_view(self) -> Tensor:
        """(V, N): whether each node has an edge in each view."""
        return torch.stack([view.degrees > 0 for view in self.views])

    @cached_property
    def raw_features(self) -> FeatureMatrix:
        """The features as given, side by side. A graph without any gets structural ones."""
        if not self.has_features:
            return self.scaled_features
        # A table has no raw form, so what stands beside one is scaled like it.
        encoders = self.encoders.blocks
        mixed = any(encoder.table for encoder in encoders.values())
        blocks = [x.scaled(encoders[name].scaler if mixed else None) for name, x in self._raw_blocks.items()]
        return side_by_side([block.values for block in blocks])

    @cached_property
    def scaled_features(self) -> FeatureMatrix:
        """TF-IDF or standard scores, all blocks counting equally."""
        if self.has_features:
            return side_by_side([block.values for block in self.blocks.values()])
        structure = self._step("structure", lambda: Structure.fit(self.views, STRUCTURAL_FEATURES))
        if not self.is_later:
            return structure.features.numpy()
        return structure.transform(self.views, self.encoders.fitted_rows(self.node_ids)).numpy()

    def components(self, rank: int, scaled: bool = True) -> Tensor:
        """Principal components of the features, (N, at most `rank`): one basis for all views."""
        name = f"components-{rank}-{'scaled' if scaled else 'raw'}"

        def compute() -> Tensor:
            x = Matrix(self.scaled_features if scaled else self.raw_features)
            gaps = self._gaps()
            return self._step(name, lambda: Projection.fit(x, rank, gaps)).transform(x, gaps).to(self.device)

        return self.remember(name, compute)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once for this batch: the place for what a method derives from the graph alone."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def _step(self, name: str, fit: Callable[[], Any]) -> Any:
        if name not in self.encoders.steps:
            self.encoders.steps[name] = self._cache(name, fit)
        return self.encoders.steps[name]

    def _gaps(self) -> Gaps | None:
        if self.in_block.all():
            return None
        widths = torch.tensor([block.values.shape[1] for block in self.blocks.values()])
        return Gaps((~self.in_block).T.float().cpu(), torch.eye(len(widths)).repeat_interleave(widths, 1))
