"""Twins are nodes with the same closed neighbourhood. A view made of cliques collapses to almost nothing."""

import numpy as np
import scipy.sparse as sp

# Collapsing costs two extra passes over the nodes, so it must remove most of the entries.
WORTHWHILE_SHARE = 0.6


def collapse_twins(adjacency: sp.csr_array) -> tuple[np.ndarray, sp.csr_array] | None:
    """Each node's class and the core C with `A + I = P C P^T`, or None if that saves too little."""
    n_nodes = adjacency.shape[0]
    if adjacency.nnz < 8 * n_nodes:
        return None
    closed = adjacency + sp.eye_array(n_nodes, dtype=adjacency.dtype, format="csr")
    # Equal rows sum the same terms in the same order, so their projections are equal to the last bit.
    projection = closed @ np.random.default_rng(0).random(n_nodes)
    _, members, classes = np.unique(projection, return_index=True, return_inverse=True)
    if np.diff(closed.indptr)[members].sum() > WORTHWHILE_SHARE * closed.nnz:
        return None
    representatives = closed[members]
    if (representatives[classes] != closed).nnz:
        return None
    return classes, representatives[:, members]
