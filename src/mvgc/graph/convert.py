"""Graphs from other forms. NetworkX and PyTorch Geometric are known by their attributes, never imported."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd
import scipy.sparse as sp

from mvgc.errors import require, require_choice
from mvgc.features.scaling import stored_values
from mvgc.graph.arrays import as_matrix, without_dok
from mvgc.graph.frames import as_ids, is_edge_list
from mvgc.graph.multiview import MultiViewGraph
from mvgc.graph.views import SharedEntity, from_weighted_pairs


def as_graph(
    source: Any, features: Any = None, roles: Mapping[str, str] | None = None, is_table: bool = False
) -> MultiViewGraph:
    """Whatever `GraphClusterer` takes. With `is_table`, a lone matrix holds features, whatever its shape."""
    if isinstance(source, MultiViewGraph) or _is_pyg(source):
        require(features is None, "This graph brings its own features. Put them there, not beside it.")
        return source if isinstance(source, MultiViewGraph) else from_pyg(source)
    require(not isinstance(source, str | PathLike), 'Read files with load_dataset("files", path=...) first.')
    if isinstance(source, list | tuple) and source and all(map(_is_view, source)):
        source = {f"view{number}": view for number, view in enumerate(source, start=1)}
    source = without_dok(source)
    views = source if isinstance(source, Mapping) else {"edges": source}
    if views and all(map(_is_networkx, views.values())):
        graph = from_networkx(views)
        return MultiViewGraph(graph.views, features, node_ids=graph.node_ids)
    if not (isinstance(source, Mapping) or features is not None) and (is_table or _is_table(source)):
        views, features = {}, source
    columns = set(map(str, features.columns)) if isinstance(features, pd.DataFrame) else set()
    return MultiViewGraph(
        views, features, roles={c: role for c, role in (roles or {}).items() if c in columns}
    )


def from_networkx(
    graphs: Any,
    features: Sequence[str] = (),
    *,
    label: str | None = None,
    view: str | None = None,
    weight: str | None = "weight",
) -> MultiViewGraph:
    """A NetworkX graph, or a mapping from view name to graph. Nodes keep their order of first appearance.

    Args:
        features: The node attributes to cluster by: numbers, categories, text or vectors. None is used
            unasked, since attributes often hold the true classes.
        label: The node attribute that holds the true classes.
        view: The edge attribute whose values split a graph into views.
        weight: The edge attribute that holds the weights. An edge without it weighs 1.
    """
    named = graphs if isinstance(graphs, Mapping) else {"edges": graphs}
    nodes: dict[Any, dict[str, Any]] = {}
    views: dict[str, pd.DataFrame] = {}
    for name, graph in named.items():
        require(_is_networkx(graph), f"View {name!r} is a {type(graph).__name__}, not a NetworkX graph.")
        for node, attributes in graph.nodes(data=True):
            nodes.setdefault(node, {}).update(attributes)
        edges = pd.DataFrame(
            [(u, v, data.get(weight, 1), data.get(view)) for u, v, data in graph.edges(data=True)],
            columns=["source", "target", "weight", "view"],
            dtype=object,
        )
        if view is None:
            views[name] = edges
            continue
        require(edges["view"].notna().all(), f"Some edges lack the attribute {view!r}. Give it to each.")
        prefix = f"{name} " if len(named) > 1 else ""
        views |= {f"{prefix}{kind}": part for kind, part in edges.groupby("view", sort=False)}
    table = pd.DataFrame(list(nodes.values()))
    features = [features] if isinstance(features, str) else features
    for attribute in [*features, *([] if label is None else [label])]:
        require_choice("node attribute", attribute, [str(column) for column in table.columns])
    columns = [_spread(table[attribute]) for attribute in features if attribute != label]
    return MultiViewGraph(
        views,
        pd.concat(columns, axis=1) if columns else None,
        labels=None if label is None else table[label].to_numpy(),
        node_ids=as_ids(nodes),
    )


def from_pyg(data: Any, node_type: str | None = None) -> MultiViewGraph:
    """A PyTorch Geometric `Data`, whose `edge_type` gives the views, or a `HeteroData`.

    Of a `HeteroData`, the nodes of `node_type` are clustered. Each relation among them is a view, and each
    relation to another type is a `SharedEntity` view.
    """
    if hasattr(data, "node_types"):
        nodes, views = _heterogeneous(data, node_type)
    else:
        require(getattr(data, "edge_index", None) is not None, "The Data object needs an edge_index.")
        nodes, shape = data, (data.num_nodes, data.num_nodes)
        kinds = getattr(data, "edge_type", None)
        masks = (
            {"edges": slice(None)}
            if kinds is None
            else {f"type{k}": kinds == k for k in kinds.unique().tolist()}
        )
        views = {name: _matrix(data, shape, mask) for name, mask in masks.items()}
    y = getattr(nodes, "y", None)
    classes = None if y is None or y.numel() != nodes.num_nodes or y.is_floating_point() else y.flatten()
    return MultiViewGraph(views, getattr(nodes, "x", None), labels=classes)


def _spread(attribute: pd.Series) -> pd.Series | pd.DataFrame:
    """An attribute of vectors as one column for each entry."""
    known = attribute.dropna()
    if known.empty or not pd.api.types.is_list_like(known.iloc[0]):
        return attribute
    vectors = pd.DataFrame([as_ids(vector).tolist() for vector in known], index=known.index)
    return vectors.add_prefix(f"{attribute.name} ").reindex(attribute.index)


def _heterogeneous(data: Any, node_type: str | None) -> tuple[Any, dict[str, Any]]:
    types = list(data.node_types)
    require(node_type or len(types) == 1, f"Call from_pyg with the node_type to cluster: {', '.join(types)}.")
    node_type = node_type or types[0]
    require_choice("node_type", node_type, types)
    views: dict[str, Any] = {}
    for source, relation, target in data.edge_types:
        # ToUndirected adds each relation again, the other way round.
        mirrored = (target, relation.removeprefix("rev_"), source) in data.edge_types and relation.startswith(
            "rev_"
        )
        if mirrored or node_type not in (source, target):
            continue
        matrix = _matrix(data[source, relation, target], (data[source].num_nodes, data[target].num_nodes))
        links = matrix if source == node_type else matrix.T
        views[f"{source}-{relation}-{target}"] = matrix if source == target else SharedEntity(links)
    return data[node_type], views


def _matrix(edges: Any, shape: tuple[int, int], kept: Any = slice(None)) -> sp.csr_array:
    rows, columns = edges.edge_index[:, kept].cpu().numpy()
    require(
        all(((end >= 0) & (end < size)).all() for end, size in zip((rows, columns), shape, strict=True)),
        "edge_index names a node beyond num_nodes. Correct one of the two.",
    )
    weights = getattr(edges, "edge_weight", None)
    return from_weighted_pairs(
        rows, columns, None if weights is None else weights[kept].detach().cpu().numpy(), shape
    )


def _is_networkx(graph: Any) -> bool:
    return hasattr(type(graph), "is_multigraph")


def _is_pyg(data: Any) -> bool:
    return hasattr(type(data), "edge_stores")


def _is_view(source: Any) -> bool:
    return _is_networkx(source) or len(getattr(source, "shape", ())) == 2


def _is_table(source: Any) -> bool:
    if isinstance(source, pd.DataFrame) and is_edge_list(source):
        return False
    matrix = source if hasattr(source, "shape") else as_matrix("The graph", source)
    if len(matrix.shape) == 2 and matrix.shape[0] == matrix.shape[1] > 1:
        return False
    if 2 in matrix.shape and 0 not in matrix.shape and not isinstance(source, pd.DataFrame):
        require(
            (stored_values(as_matrix("The graph", matrix)) % 1).any(),
            "Pairs of whole numbers may be edges or features. Pass a DataFrame: with the columns source and "
            "target if they are edges.",
        )
    return True
