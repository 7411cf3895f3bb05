"""One set of nodes, several kinds of relation, and optional features."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from mvgc.errors import require, require_choice
from mvgc.features.scaling import FeatureMatrix, scale, stored_values
from mvgc.features.tabular import EncodedTable, encode_tables, without_labels
from mvgc.graph.arrays import as_matrix
from mvgc.graph.frames import line_up
from mvgc.graph.labels import as_labels
from mvgc.graph.views import View, as_view, stored_matrix


class MultiViewGraph:
    """A graph with several views of the same nodes. Inputs are copied, and never changed.

    Args:
        views: Name to N x N adjacency matrix (SciPy, NumPy, torch or pandas; weighted or not), DataFrame
            of `source`, `target` and optional `weight`, or `SharedEntity`. pandas input is lined up by id.
        features: An N x d matrix or a DataFrame of any columns, a mapping from name to those, or None. One
            that bears a view's name belongs to that view, and is dropped with it.
        labels: True classes, for scoring only. Negative numbers and empty entries mean unlabelled.
        node_ids: The nodes' names. The default is those of the pandas input, or else the row numbers.
        n_clusters: The number of clusters, if the data's source states one.
        features_scaled: The features are ready for use, so TF-IDF and standardising are skipped.
        roles: A DataFrame's column to "numeric", "categorical", "text" or "ignore", in place of the guess.

    Attributes:
        table: If the features came from a table, the columns that were used, in their original units:
            numeric ones as floats, the others as text, with NaN for empty cells. Otherwise None.
        column_roles: Each of that table's columns to "numeric", "categorical", "text" or "ignored: why".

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
        roles: Mapping[str, str] | None = None,
    ) -> None:
        require(
            isinstance(views, Mapping) and views,
            "A graph needs at least one view, as in views={'cites': adjacency}.",
        )
        views, features, labels, ids = line_up(views, features, labels, node_ids)
        self.views: dict[str, View] = {str(name): as_view(name, view) for name, view in views.items()}
        self.n_nodes: int = next(iter(self.views.values())).shape[0]
        require(self.n_nodes >= 2, f"A graph needs at least 2 nodes, and this one has {self.n_nodes}.")
        self.table: pd.DataFrame | None = None
        self.column_roles: dict[str, str] = {}
        self.features_scaled = features_scaled
        self._column_names: dict[str, list[str]] = {}
        blocks = self._encode(features if isinstance(features, Mapping) else {"features": features}, roles)
        self.features = (blocks or None) if isinstance(features, Mapping) else blocks.get("features")
        self.labels = None if labels is None else as_labels(labels)
        self.node_ids = np.arange(self.n_nodes) if ids is None else ids.to_numpy(copy=True)
        self.n_clusters = n_clusters
        self._check_sizes()

    @property
    def feature_blocks(self) -> dict[str, FeatureMatrix]:
        """The feature matrices by name: none, one shared, or several."""
        if self.features is None:
            return {}
        return self.features if isinstance(self.features, dict) else {"features": self.features}

    @property
    def feature_names(self) -> list[str] | None:
        """A readable name for each column of the feature blocks side by side; None without a table."""
        if not self._column_names.keys() & self.feature_blocks.keys():
            return None
        return [
            name
            for block, x in self.feature_blocks.items()
            for name in self._column_names.get(block)
            or [f"{block}[{column}]" for column in range(x.shape[1])]
        ]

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

    def _encode(
        self, sources: Mapping[str, Any], roles: Mapping[str, str] | None
    ) -> dict[str, FeatureMatrix]:
        """The feature blocks. Tables come out scaled, so matrices beside them are scaled here too."""
        sources = {str(name): x for name, x in sources.items() if x is not None}
        frames = {name: x for name, x in sources.items() if isinstance(x, pd.DataFrame)}
        require(frames or not roles, "roles name the columns of a DataFrame, and the features are not one.")
        if self.features_scaled:
            # Ready for use, so the columns stay as they are; only the labels must go.
            sources |= {name: without_labels(frame) for name, frame in frames.items()}
        else:
            sources |= encode_tables(frames, roles or {})
        tables = {name: x for name, x in sources.items() if isinstance(x, EncodedTable)}
        blocks = {}
        for name, source in sources.items():
            if name not in tables:
                x = _as_block("Features" if name == "features" else f"Features {name!r}", source)
                blocks[name] = scale(x) if tables and not self.features_scaled else x
            elif source.features is not None:
                blocks[name], self._column_names[name] = source.features, source.feature_names
        if tables:
            self.features_scaled = True
            self.table = pd.concat([encoded.table for encoded in tables.values()], axis=1)
            self.column_roles = {c: role for x in tables.values() for c, role in x.column_roles.items()}
        return blocks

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


def _as_block(what: str, source: Any) -> FeatureMatrix:
    x = as_matrix(what, source)
    require(x.shape[1], f"{what} have no columns. Pass features=None for a graph without features.")
    require(
        np.isfinite(stored_values(x)).all(), f"{what} hold NaN or infinity. Fill in or remove those values."
    )
    return x
