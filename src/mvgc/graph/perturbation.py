"""Seeded damage to a graph, for studies of robustness."""

import copy
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from mvgc.errors import require
from mvgc.features.scaling import FeatureMatrix
from mvgc.graph.multiview import MultiViewGraph
from mvgc.graph.views import SharedEntity, View


def perturb(
    graph: MultiViewGraph, drop_edges: float, add_edges: float, feature_noise: float, seed: int
) -> MultiViewGraph:
    """A damaged copy of `graph`. In a shared-entity view, an edge is a link from a node to an entity.

    Args:
        drop_edges: The share of each view's edges to remove.
        add_edges: New edges between random unlinked pairs, as a share of each view's own. Each has the
            view's mean weight.
        feature_noise: The share of each column's values to move to random nodes. Unlike added noise, this
            needs no unit, and keeps counts counts and sparse features sparse.
    """
    damaged = copy.copy(graph)
    edge_rng, feature_rng = np.random.default_rng(seed).spawn(2)
    if drop_edges or add_edges:
        damaged.views = {
            name: _rewire(view, drop_edges, add_edges, edge_rng) for name, view in graph.views.items()
        }
    if feature_noise:
        require(graph.blocks, "This graph has no features to damage. Set perturb.feature_noise=0.")
        damaged.blocks = {
            name: replace(block, values=_scatter(block.values, block.present, feature_noise, feature_rng))
            for name, block in graph.blocks.items()
        }
    return damaged


def _rewire(view: View, drop: float, add: float, rng: np.random.Generator) -> View:
    if isinstance(view, SharedEntity):
        return SharedEntity(_redraw(view.incidence, np.zeros(view.shape[0], dtype=np.int64), drop, add, rng))
    upper = _redraw(sp.triu(view, format="csr"), np.arange(view.shape[0]) + 1, drop, add, rng)
    return upper + upper.T


def _redraw(
    matrix: sp.csr_array, first_columns: np.ndarray, drop: float, add: float, rng: np.random.Generator
) -> sp.csr_array:
    """Remove and add entries. Each row may have them from its `first_columns` on."""
    entries = matrix.sorted_indices().tocoo()
    kept = rng.permutation(entries.nnz)[round(drop * entries.nnz) :]
    # With the allowed places numbered row by row, the free ones can be drawn without being listed.
    starts = np.concatenate([[0], np.cumsum(matrix.shape[1] - first_columns)])
    taken = starts[entries.row] + entries.col - first_columns[entries.row]
    n_free = starts[-1] - entries.nnz
    ranks = rng.choice(n_free, min(round(add * entries.nnz), n_free), replace=False)
    places = ranks + np.searchsorted(taken - np.arange(entries.nnz), ranks, side="right")
    rows = np.searchsorted(starts, places, side="right") - 1
    columns = places - starts[rows] + first_columns[rows]
    weights = np.full(len(rows), entries.data.sum(dtype=float) / max(entries.nnz, 1))
    return _matrix_like(
        matrix,
        np.concatenate([entries.data[kept], weights]),
        np.concatenate([entries.row[kept], rows]),
        np.concatenate([entries.col[kept], columns]),
    )


def _scatter(x: FeatureMatrix, present: np.ndarray, share: float, rng: np.random.Generator) -> FeatureMatrix:
    n_nodes, homes = x.shape[0], np.flatnonzero(present)
    if isinstance(x, sp.sparray):
        entries = x.tocoo()
        moved = rng.random(entries.nnz) < share
        rows = np.where(moved, homes[rng.integers(len(homes), size=entries.nnz)], entries.row).astype(
            np.int64
        )
        # Where two values land on one place, one stays.
        first = np.unique(rows * x.shape[1] + entries.col, return_index=True)[1]
        return _matrix_like(x, entries.data[first], rows[first], entries.col[first])
    x = x.copy()
    for column in x.T:
        nodes = np.flatnonzero((rng.random(n_nodes) < share) & present)
        column[nodes] = rng.permutation(column[nodes])
    return x


def _matrix_like(
    like: sp.csr_array, values: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> sp.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sp.csr_array((values.astype(like.dtype), places), shape=like.shape)
