"""What a method gets to see of a graph: everything but the labels."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor

from mvgc.features.components import principal_components
from mvgc.features.scaling import FeatureMatrix, balance, scale, side_by_side
from mvgc.graph.multiview import MultiViewGraph
from mvgc.graph.operators import Adjacency, as_operator
from mvgc.graph.spectrum import structural_features
from mvgc.graph.views import SharedEntity, View, stored_matrix
from mvgc.ops.matrix import Matrix

T = TypeVar("T")
# `cache(key, compute)` returns `compute()`, or what it returned for that key and this graph before.
Cache = Callable[[str, Callable[[], Any]], Any]

STRUCTURAL_FEATURES = 64


class GraphBatch:
    """The whole graph, ready for tensor code. Methods treat it as read-only.

    Attributes:
        views: Each view as an operator, in the order of `view_names`. Weights are scaled to a mean of 1, so
            that their unit does not matter.
        sources: The same views as SciPy matrices or `SharedEntity` tables, for listing edges.
    """

    def __init__(self, graph: MultiViewGraph, cache: Cache | None = None) -> None:
        self.n_nodes = graph.n_nodes
        self.view_names = list(graph.views)
        self.device = torch.device("cpu")
        self.has_features = graph.features is not None
        self._blocks = list(graph.feature_blocks.values())
        self._blocks_are_scaled = graph.features_scaled
        self._cache = cache
        self._results: dict[str, Any] = {}
        self.sources = [_unit_mean(view) for view in graph.views.values()]
        self.views: list[Adjacency] = self._once("operators", lambda: [as_operator(v) for v in self.sources])

    def to(self, device: torch.device, **_: Any) -> "GraphBatch":
        if device == self.device:
            return self
        moved = copy.copy(self)
        moved.device = device
        moved.views = [copy.deepcopy(view).to(device) for view in self.views]
        return moved

    @cached_property
    def raw_features(self) -> FeatureMatrix:
        """The features as given, side by side. A graph without any gets structural ones."""
        return side_by_side(self._blocks) if self._blocks else self.scaled_features

    @property
    def scaled_features(self) -> FeatureMatrix:
        """TF-IDF or standard scores, all blocks counting equally."""
        return self._once("scaled", self._scale)

    def components(self, rank: int, scaled: bool = True) -> Tensor:
        """Principal components of the features, (N, at most `rank`): one basis for all views."""

        def compute() -> Tensor:
            return principal_components(Matrix(self.scaled_features if scaled else self.raw_features), rank)

        return self._once(f"components-{rank}-{scaled}", compute).to(self.device)

    def _scale(self) -> FeatureMatrix:
        if not self._blocks:
            return structural_features(self.views, STRUCTURAL_FEATURES).cpu().numpy()
        return balance(self._blocks if self._blocks_are_scaled else [scale(block) for block in self._blocks])

    def _once(self, key: str, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute() if self._cache is None else self._cache(key, compute)
        return self._results[key]


def _unit_mean(view: View) -> View:
    matrix = stored_matrix(view)
    if (matrix.data == 1).all():
        return view
    scaled = (matrix / matrix.data.mean(dtype=float)).astype(matrix.dtype)
    return SharedEntity(scaled) if isinstance(view, SharedEntity) else scaled
