"""A view's edges, listed or sampled, for the few steps that need more than products."""

import numpy as np
import scipy.sparse as sp

from mvgc.graph.views import SharedEntity, View, binarise, from_pairs, without_diagonal

MAX_LISTED_EDGES = 30_000_000
SAMPLED_PARTNERS = 5


def listed_edges(view: View, seed: int = 0) -> sp.csr_array:
    """The view as a symmetric 0/1 matrix.

    A shared-entity view too large to list is sampled: each membership links its node to a few others that
    hold the same entity.
    """
    if not isinstance(view, SharedEntity):
        return binarise(view)
    members = view.incidence.T.tocsr()
    sizes = np.diff(members.indptr).astype(np.int64)
    if np.square(sizes).sum() <= MAX_LISTED_EDGES:
        return without_diagonal(binarise(view.incidence @ members))
    partners = int(np.clip(MAX_LISTED_EDGES // (2 * members.nnz), 1, SAMPLED_PARTNERS))
    entities = np.repeat(np.arange(len(sizes)), sizes * partners)
    picks = members.indptr[entities] + np.random.default_rng(seed).integers(sizes[entities])
    edges = from_pairs(np.repeat(members.indices, partners), members.indices[picks], view.shape)
    return without_diagonal(edges.maximum(edges.T))
