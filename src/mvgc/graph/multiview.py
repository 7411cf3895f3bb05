"""One set of nodes, several kinds of relation, and optional features."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from mvgc.errors import require, require_choice
from mvgc.features.scaling import FeatureMatrix, stored_values
from mvgc.graph.arrays import as_matrix
from mvgc.graph.views import View, as_view, stored_matrix

UNLABELLED = -1


class MultiViewGraph:
    """A graph with several views of the same nodes. Inputs are copied, and never changed.

    Args:
        views: Name to N x N adjacency matrix (SciPy, NumPy or torch; weighted or not) or `SharedEntity`.
        features: An N x d matrix, a mapping from name to such a matrix, or None. A matrix that bears a
            view's name belongs to that view, and is dropped with it.
        labels: True classes, for scoring only. Negative numbers mean unlabelled.
        node_ids: The nodes' names. The default is their row numbers.
        n_clusters: The number of clusters, if the data's source states one.
        features_scaled: The features are ready for use, so TF-IDF and standardising are skipped.

    Attributes:
        table: If the features came from a table, the columns that were used, in their original units:
            numeric ones as floats, the others as text, with NaN for empty cells. Otherwise None.
        column_roles: Each of that table's columns to "numeric", "categorical", "text" or "ignored: why".
        feature_names: A readable name for each column of the feature blocks side by side, or None.

    >>> ring = np.roll(np.eye(4), 1, axis=1)
    >>> MultiViewGraph(views={"ring": ring}, features=np.eye(4))
    MultiViewGraph(4 nodes; views: ring; 4 features)
    """

    def __init__(
        self,
        views: Mapping[str, Any],
        features: Any = None,
        *,
        labels: Any = None,
        node_ids: Sequence[Any] | np.ndarray | None = None,
        n_clusters: int | None = None,
        features_scaled: bool = False,
    ) -> None:
        require(
            isinstance(views, Mapping) and views,
            "A graph needs at least one view, as in views={'cites': adjacency}.",
        )
        self.views: dict[str, View] = {str(name): as_view(name, view) for name, view in views.items()}
        self.n_nodes: int = next(iter(self.views.values())).shape[0]
        require(self.n_nodes >= 2, f"A graph needs at least 2 nodes, and this one has {self.n_nodes}.")
        self.features = _as_features(features)
        self.features_scaled = features_scaled
        self.table: pd.DataFrame | None = None
        self.column_roles: dict[str, str] = {}
        self.feature_names: list[str] | None = None
        self.labels = None if labels is None else _as_labels(labels)
        self.node_ids = np.arange(self.n_nodes) if node_ids is None else np.array(node_ids, dtype=object)
        self.n_clusters = n_clusters
        self._check_sizes()

    @property
    def feature_blocks(self) -> dict[str, FeatureMatrix]:
        """The feature matrices by name: none, one shared, or several."""
        if self.features is None:
            return {}
        return self.features if isinstance(self.features, dict) else {"features": self.features}

    def select(self, names: Sequence[str]) -> "MultiViewGraph":
        """The graph with only these views, in this order."""
        require(len(names), f"Pick at least one view from: {', '.join(self.views)}.")
        for name in names:
            require_choice("view", name, self.views)
        graph = copy.copy(self)
        graph.views = {name: self.views[name] for name in names}
        if isinstance(self.features, dict):
            dropped = self.views.keys() - graph.views.keys()
            graph.features = {name: x for name, x in self.features.items() if name not in dropped} or None
        return graph

    def fingerprint(self) -> str:
        """A digest of all that a result depends on: views, features, ids and labels."""
        digest = hashlib.sha256(
            repr((self.features_scaled, self.n_clusters, self.node_ids.tolist())).encode()
        )
        parts = [((name, type(view).__name__), stored_matrix(view)) for name, view in self.views.items()]
        parts += [((name, "features"), x) for name, x in self.feature_blocks.items()]
        parts += [] if self.labels is None else [(("", "labels"), self.labels)]
        for title, matrix in parts:
            digest.update(repr((title, matrix.shape)).encode())
            if isinstance(matrix, sp.sparray):
                digest.update(matrix.indptr.astype(np.int64).data)
                digest.update(matrix.indices.astype(np.int32, copy=False).data)
            digest.update(np.ascontiguousarray(stored_values(matrix)).data)
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        widths = " + ".join(str(x.shape[1]) for x in self.feature_blocks.values()) or "no"
        return f"MultiViewGraph({self.n_nodes} nodes; views: {', '.join(self.views)}; {widths} features)"

    def _check_sizes(self) -> None:
        sizes = {f"view {name!r}": view.shape[0] for name, view in self.views.items()}
        sizes |= {f"the matrix {name!r}": x.shape[0] for name, x in self.feature_blocks.items()}
        sizes |= {"node_ids": len(self.node_ids)}
        sizes |= {} if self.labels is None else {"labels": len(self.labels)}
        for what, size in sizes.items():
            require(
                size == self.n_nodes,
                f"The first view has {self.n_nodes} nodes, but {what} has {size} rows. "
                "Give everything one row per node, in the same order.",
            )


def _as_features(features: Any) -> FeatureMatrix | dict[str, FeatureMatrix] | None:
    if isinstance(features, Mapping):
        return {str(name): _as_block(f"Features {name!r}", x) for name, x in features.items()} or None
    return None if features is None else _as_block("Features", features)


def _as_block(what: str, source: Any) -> FeatureMatrix:
    x = as_matrix(what, source)
    require(x.shape[1], f"{what} have no columns. Pass features=None for a graph without features.")
    require(
        np.isfinite(stored_values(x)).all(), f"{what} hold NaN or infinity. Fill in or remove those values."
    )
    return x


def _as_labels(labels: Any) -> np.ndarray | None:
    """Classes numbered from 0, with `UNLABELLED` for the rest; None if no node has one."""
    labels = np.asarray(labels)
    require(labels.ndim == 1, "labels must hold one class per node.")
    known = labels >= 0 if labels.dtype.kind in "iuf" else np.ones(len(labels), dtype=bool)
    numbered = np.full(len(labels), UNLABELLED)
    numbered[known] = np.unique(labels[known], return_inverse=True)[1]
    return numbered if known.any() else None
