"""pandas input: edge lists, labelled matrices and tables of nodes, lined up by their ids."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from mvgc.errors import require
from mvgc.features.cells import name_key
from mvgc.features.tabular import LABEL_NAMES
from mvgc.graph.arrays import as_csr
from mvgc.graph.views import SharedEntity, from_weighted_pairs

# The usual names of the columns with a special meaning, in files and in frames.
COLUMN_NAMES = {
    "id": ("id", "node", "node_id"),
    "label": LABEL_NAMES,
    "source": ("source", "src", "from"),
    "target": ("target", "dst", "to"),
    "weight": ("weight", "weights"),
    "node": ("node", "id", "node_id", "source"),
    "entity": ("entity", "target"),
}


def line_up(
    views: Mapping[str, Any], features: Any, labels: Any, node_ids: Any
) -> tuple[dict[str, Any], Any, Any, pd.Index | None]:
    """The same arguments with everything pandas in one order of nodes, and views as matrices.

    The order is that of `node_ids`, else of the features' ids, else of the first labelled matrix.
    """
    blocks = dict(features) if isinstance(features, Mapping) else {"features": features}
    blocks = {name: x.to_frame() if isinstance(x, pd.Series) else x for name, x in blocks.items()}
    frames = {name: x for name, x in blocks.items() if isinstance(x, pd.DataFrame)}
    indexed = {name: _indexed_by_id(frame) for name, frame in frames.items()}
    ids = _node_order(views, blocks | indexed) if node_ids is None else as_ids(node_ids)
    if ids is not None:
        twice = ids[ids.duplicated()][:1].tolist()
        require(not twice, f"The node id {next(iter(twice), '')!r} is a duplicate. Give each node its own.")
    for name, frame in indexed.items():
        blocks[name] = _reordered(f"The table {name!r}", frame, ids)
        if labels is None and (column := _find(frame, "label")) is not None:
            labels = blocks[name][column].to_numpy()
        elif isinstance(labels, pd.Series) and labels.index.equals(frames[name].index):
            labels = _reordered("labels", labels.set_axis(frame.index), ids).to_numpy()
    if isinstance(labels, pd.Series):
        labels = _reordered("labels", labels, ids, by_number=node_ids is None).to_numpy()
    matrices = {name: _view(f"View {name!r}", view, ids) for name, view in views.items()}
    return matrices, blocks if isinstance(features, Mapping) else blocks["features"], labels, ids


def as_ids(values: Any) -> pd.Index:
    if hasattr(values, "tolist"):
        values = values.tolist()
    return pd.Index(list(values), dtype=object, tupleize_cols=False)


def is_edge_list(frame: pd.DataFrame) -> bool:
    return _find(frame, "source") is not None and _find(frame, "target") is not None


def _find(frame: pd.DataFrame, part: str) -> Any:
    columns = {name_key(column): column for column in frame.columns}
    return next((columns[name] for name in COLUMN_NAMES[part] if name in columns), None)


def _indexed_by_id(frame: pd.DataFrame) -> pd.DataFrame:
    column = _find(frame, "id")
    return frame if column is None else frame.set_index(column)


def _is_labelled(index: pd.Index) -> bool:
    return not index.equals(pd.RangeIndex(len(index)))


def _are_row_numbers(ids: pd.Index) -> bool:
    return bool(ids.isin(range(len(ids))).all())


def _listed_ends(view: Any) -> tuple[pd.DataFrame, Any, Any] | None:
    """If the view lists its edges or links: the frame, and the names of the columns for the two ends."""
    if isinstance(view, pd.DataFrame):
        return (view, _find(view, "source"), _find(view, "target")) if is_edge_list(view) else None
    if not (isinstance(view, SharedEntity) and isinstance(frame := view.incidence, pd.DataFrame)):
        return None
    others = [column for column in frame.columns if column != _find(frame, "weight")]
    node, entity = _find(frame, "node"), _find(frame, "entity")
    if node is not None and entity is not None:
        return frame, node, entity
    # A crosstab or indicators of two entities also have two columns.
    if len(others) != 2 or (node is None and _is_incidence(frame)):
        return None
    node = next(column for column in others if column != entity) if node is None else node
    return frame, node, next(column for column in others if column != node)


def _is_incidence(frame: pd.DataFrame) -> bool:
    has_ids = frame.index.name is not None or frame.index.inferred_type != "integer"
    numeric = all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    return numeric and (has_ids or bool(frame.isin([0, 1]).all(axis=None)))


def _node_order(views: Mapping[str, Any], blocks: Mapping[str, Any]) -> pd.Index | None:
    """The ids, or None if the nodes go by their row numbers and nothing needs looking up."""
    lists = {name: ends for name, view in views.items() if (ends := _listed_ends(view))}
    tables = [x for x in blocks.values() if x is not None]
    matrices = [getattr(view, "incidence", view) for name, view in views.items() if name not in lists]
    for x in tables + matrices:
        if isinstance(x, pd.DataFrame) and _is_labelled(x.index):
            ids = as_ids(x.index)
            # Shuffled row numbers refer to the rows of a plain table.
            follows_table = tables and not any(x is table for table in tables) and _are_row_numbers(ids)
            return as_ids(range(len(ids))) if follows_table else ids
    if not lists and not any(isinstance(x, pd.DataFrame) for x in matrices):
        return None
    for x in tables + matrices:
        if hasattr(x, "shape") or hasattr(x, "__len__"):
            return as_ids(range(x.shape[0] if hasattr(x, "shape") else len(x)))
    mentions = [
        frame[[first] if isinstance(views[name], SharedEntity) else [first, second]].to_numpy().ravel()
        for name, (frame, first, second) in lists.items()
    ]
    mentioned = pd.Index(pd.unique(np.concatenate(mentions))).dropna()
    return as_ids(mentioned.sort_values() if mentioned.inferred_type == "integer" else mentioned)


def _reordered(what: str, rows: Any, ids: pd.Index | None, by_number: bool = False) -> Any:
    """A frame or series in the order of `ids`, with empty rows for the nodes that it lacks."""
    if ids is None:
        require(
            not _is_labelled(rows.index),
            f"{what} have an index of ids, but the nodes have none. Pass node_ids, or a plain array.",
        )
        return rows
    if not _is_labelled(rows.index) and not (by_number and _are_row_numbers(ids)):
        return rows
    positions_of(what, rows.index, ids)
    require(rows.index.is_unique, f"{what} has a duplicate id. Keep one row for each node.")
    return rows.set_axis(as_ids(rows.index)).reindex(ids)


def _view(what: str, view: Any, ids: pd.Index | None) -> Any:
    shared = isinstance(view, SharedEntity)
    frame = view.incidence if shared else view
    if ids is None or not isinstance(frame, pd.DataFrame):
        return view
    if ends := _listed_ends(view):
        _, first, second = ends
        frame = frame.dropna(subset=[second]) if shared else frame
        weight = _find(frame, "weight")
        weights = None if weight is None else pd.to_numeric(frame[weight], errors="coerce").astype(float)
        columns = (
            pd.factorize(frame[second], sort=True)[0] if shared else positions_of(what, frame[second], ids)
        )
        shape = len(ids), (int(columns.max(initial=0)) + 1 if shared else len(ids))
        matrix = from_weighted_pairs(positions_of(what, frame[first], ids), columns, weights, shape)
    else:
        matrix = _labelled_matrix(what, frame, ids, shared)
    return SharedEntity(matrix) if shared else matrix


def _labelled_matrix(what: str, frame: pd.DataFrame, ids: pd.Index, shared: bool) -> sp.csr_array:
    by_id = _is_labelled(frame.index) or _are_row_numbers(ids)
    if not shared and not (_is_labelled(frame.index) and _is_labelled(frame.columns)):
        require(
            frame.shape[0] == frame.shape[1],
            f"{what} is neither square nor an edge list. Name an edge list's columns source and target.",
        )
        # Labels on one side only serve for both.
        names = frame.columns if _is_labelled(frame.columns) else frame.index
        if not _are_row_numbers(names):
            frame, by_id = frame.set_axis(names).set_axis(names, axis=1), True
    matrix = as_csr(what, frame)
    if not by_id:
        return matrix
    require(frame.index.is_unique, f"{what} has a duplicate id in its index. Keep one row for each node.")
    entries = matrix.tocoo()
    rows = positions_of(what, frame.index, ids)[entries.row]
    columns = entries.col if shared else positions_of(what, frame.columns, ids)[entries.col]
    return from_weighted_pairs(
        rows, columns, entries.data, (len(ids), frame.shape[1] if shared else len(ids))
    )


def positions_of(what: str, mentioned: Any, ids: pd.Index) -> np.ndarray:
    mentioned = pd.Index(mentioned, tupleize_cols=False)
    positions = ids.get_indexer(as_ids(mentioned) if mentioned.nlevels > 1 else mentioned)
    unknown = mentioned[positions < 0][:1].tolist()
    require(
        not unknown,
        f"{what} names the unknown node {next(iter(unknown), '')!r}; the ids start {ids[:3].tolist()}. "
        "Give the same ids everywhere, in node_ids or in the features' index or id column.",
    )
    return positions
