"""A graph from the variables of a .mat or .npz file, told apart by their names and shapes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from mvgc.data.files.variables import Variables
from mvgc.errors import InputError, require, require_choice
from mvgc.features.cells import name_key
from mvgc.features.scaling import stored_values
from mvgc.graph.arrays import as_matrix
from mvgc.graph.multiview import MultiViewGraph
from mvgc.graph.views import from_weighted_pairs

_LABELS = r"y|gt|gnd|(ground_?)?truth|(true_?|node_?|class_?)?labels?|class(es)?|targets?"
_FEATURES = r"(xs?|fea|feats?|(node_?)?features?|attrs?|attr_matrix|attributes|data)_?\d*"
_EDGE_LISTS = r".*edge(s|_?index|_?list).*"
# Splits of the nodes, and labels under other names, would pass for features.
_NEVER_FEATURES = r"(.*_)?(train|val|valid|test|masks?|idx|splits?|gt|gnd|.*truth|.*labels?)\d*(_.*)?"


def graph_from_variables(
    path: Path,
    variables: Variables,
    graph_keys: Sequence[str],
    feature_keys: Sequence[str],
    label_key: str | None,
    n_nodes: int | None,
    neighbours: int,
    seed: int,
) -> MultiViewGraph:
    """The keys name variables. Where none is given, the variables' names and shapes decide."""
    try:
        for key in [*graph_keys, *feature_keys, *filter(None, [label_key])]:
            require_choice("variable", key, variables)
        unclaimed = {name: x for name, x in variables.items() if name not in (*graph_keys, *feature_keys)}
        label_key = label_key or next((name for name, x in unclaimed.items() if _holds_labels(name, x)), None)
        labels = None if label_key is None else _label_array(variables[label_key])
        rest = {name: _matrices(name, value) for name, value in variables.items() if name != label_key}
        graph_keys = graph_keys or [
            name for name in rest if name in unclaimed and _holds_graphs(name, rest[name], rest, n_nodes)
        ]
        feature_names = feature_keys or [
            name for name in rest if name not in graph_keys and _holds_features(name, variables[name])
        ]
        graphs, blocks = _picked(graph_keys, rest), _picked(feature_names, rest)
        require(graphs or blocks, "It holds no square matrix, edge list or matrix of features.")
        n_nodes = n_nodes or _count_nodes(graphs, blocks, labels)
        features = {
            name: as_matrix(name, x if x.shape[0] == n_nodes else x.T)
            for name, x in blocks.items()
            if n_nodes in x.shape or feature_keys or _is_named(name, _FEATURES)
        }
        views = {name: _adjacency(name, x, n_nodes, variables) for name, x in graphs.items()}
        for name, x in features.items():
            require(x.shape[0] == n_nodes, f"There are {n_nodes} nodes, but {name!r} is {x.shape[::-1]}.")
        shared = next(iter(features.values())) if len(features) == 1 else features
        graph = MultiViewGraph(views, shared, labels=None if labels is None else _classes(labels, n_nodes))
        return graph.with_neighbours(neighbours, seed, list(features), scaled=False)
    except InputError as error:
        held = ", ".join(f"{name} {_shape(value)}" for name, value in variables.items())
        raise InputError(
            f"{path}: {error} Its variables: {held}. dataset.graph_keys, feature_keys and label_key say "
            "which is which."
        ) from None


def _is_named(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, name_key(name.rpartition(".")[2])))


def _shape(value: Any) -> str:
    return f"({len(value)} cells)" if isinstance(value, list) else f"({' x '.join(map(str, value.shape))})"


def _matrices(name: str, value: Any) -> dict[str, Any]:
    """The numeric matrices in a variable. Those of a cell array or a stack are numbered from 1."""
    if isinstance(value, np.ndarray) and value.ndim == 3:
        value = list(np.moveaxis(value, 2, 0) if value.shape[0] == value.shape[1] else value)
    if isinstance(value, list):
        return {key: x for n, cell in enumerate(value, 1) for key, x in _matrices(f"{name}{n}", cell).items()}
    is_matrix = not isinstance(value, dict) and value.ndim == 2 and value.dtype.kind in "biuf"
    return {name: value} if is_matrix and max(value.shape) > 1 and min(value.shape) else {}


def _picked(keys: Sequence[str], variables: dict[str, dict[str, Any]]) -> dict[str, Any]:
    for key in keys:
        require(variables.get(key), f"{key!r} holds no matrix of numbers.")
    return {name: x for key in keys for name, x in variables[key].items()}


def _is_edge_list(name: str, x: Any) -> bool:
    return _is_named(name, _EDGE_LISTS) and not sp.issparse(x) and 2 in x.shape


def _holds_graphs(
    name: str, matrices: dict[str, Any], variables: dict[str, dict[str, Any]], n_nodes: int | None
) -> bool:
    if not matrices or not all(x.shape[0] == x.shape[1] or _is_edge_list(name, x) for x in matrices.values()):
        return False
    if not _is_named(name, _FEATURES):
        return n_nodes is None or all(n_nodes in x.shape or _is_edge_list(name, x) for x in matrices.values())
    # Features may be square too. They pass for graphs only in a cell array with no graph beside it.
    others = [other for other in variables if not _is_named(other, _FEATURES)]
    return (
        len(matrices) > 1
        and all(x.min() >= 0 for x in matrices.values())
        and not any(_holds_graphs(other, variables[other], variables, n_nodes) for other in others)
    )


def _holds_labels(name: str, value: Any) -> bool:
    # Two sets of features are often called X and Y, and no matrix of classes holds fractions.
    matrices = _matrices(name, value).values() if _is_named(name, "y") else []
    has_fractions = any(min(x.shape) > 1 and (stored_values(x) % 1).any() for x in matrices)
    return _is_named(name, _LABELS) and not has_fractions


def _holds_features(name: str, value: Any) -> bool:
    matrices = list(_matrices(name, value).values())
    if not matrices or _holds_labels(name, value) or _is_named(name, _NEVER_FEATURES):
        return False
    if _is_named(name, _FEATURES) or len(matrices) > 1:
        return True
    # Under an unknown name, a vector or a one-hot matrix is likely to hold classes.
    x = matrices[0]
    return min(x.shape) > 1 and not any(((x != 0).sum(axis) <= 1).all() for axis in (0, 1))


def _count_nodes(graphs: dict[str, Any], blocks: dict[str, Any], labels: Any) -> int:
    for name, x in graphs.items():
        if not _is_edge_list(name, x):
            return x.shape[0]
    if labels is not None:
        return max(labels.shape)
    sizes = set.intersection(*(set(x.shape) for x in blocks.values())) if blocks else set()
    if graphs:
        least = 1 + max(int(x.max()) for x in graphs.values())
        sizes = {size for size in sizes if size >= least - 1} if blocks else {least}
    require(len(sizes) == 1, "The shapes do not tell how many nodes there are. Set dataset.n_nodes.")
    return sizes.pop()


def _adjacency(name: str, x: Any, n_nodes: int, variables: Variables) -> Any:
    if not _is_edge_list(name, x):
        require(x.shape == (n_nodes, n_nodes), f"There are {n_nodes} nodes, but {name!r} is {x.shape}.")
        return x
    ends = x if x.shape[0] == 2 else x.T
    # MATLAB counts from 1.
    ends = ends - 1 if ends.min() >= 1 and ends.max() == n_nodes else ends
    require(
        ends.min() >= 0 and ends.max() < n_nodes and not (ends % 1).any(),
        f"{name!r} names an unknown node: the {n_nodes} nodes go by their row numbers.",
    )
    weights = variables.get(re.sub(r"edge(s|_?index|_?list)", "edge_weight", name))
    weights = None if weights is None or weights is x else np.ravel(weights)
    require(weights is None or len(weights) == ends.shape[1], f"{name!r} needs one weight for each edge.")
    return from_weighted_pairs(ends[0], ends[1], weights, (n_nodes, n_nodes))


def _label_array(value: Any) -> np.ndarray:
    if isinstance(value, list):
        # Either one cell for each node, or the same labels once for each view.
        cells = [_label_array(cell) for cell in value]
        return (
            cells[0] if cells and cells[0].size > 1 else np.array([c.item() if c.size else "" for c in cells])
        )
    return np.atleast_1d(value.toarray() if sp.issparse(value) else np.asarray(value))


def _classes(labels: np.ndarray, n_nodes: int) -> np.ndarray:
    """One class for each node, from a vector or a one-hot matrix in either orientation."""
    if labels.size == n_nodes:
        return labels.ravel()
    require(
        labels.ndim == 2 and n_nodes in labels.shape and labels.dtype.kind in "biuf",
        f"There are {n_nodes} nodes, but the labels are {labels.shape}.",
    )
    marks = (labels if len(labels) == n_nodes else labels.T) > 0
    # A node in no class, or in several, cannot be scored.
    return np.where(marks.sum(1) == 1, marks.argmax(1), -1)
