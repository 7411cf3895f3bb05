"""A view built from features."""

import numpy as np
import scipy.sparse as sp
import torch

from mvgc.features.components import principal_components
from mvgc.features.scaling import FeatureMatrix
from mvgc.graph.views import from_pairs
from mvgc.ops.matrix import Matrix, to_tensor
from mvgc.ops.neighbours import EXACT_ROWS, nearest_neighbours

NEIGHBOURS = 10
# Wider features are searched on their principal components.
MAX_WIDTH = 4096
MAX_APPROXIMATE_WIDTH = 128


def knn_view(x: FeatureMatrix, k: int, seed: int) -> sp.csr_array:
    """Link each node to the `k` with the most similar features, by cosine. `seed` breaks ties.

    A row of zeros is similar to nothing, and gets no edges.
    """
    n_nodes = x.shape[0]
    present = np.flatnonzero((x != 0).sum(1))
    if len(present) < 2:
        return sp.csr_array((n_nodes, n_nodes), dtype=np.float32)
    x = x[present]
    wide = x.shape[1] > (MAX_WIDTH if n_nodes <= EXACT_ROWS else MAX_APPROXIMATE_WIDTH)
    points = principal_components(Matrix(x), MAX_APPROXIMATE_WIDTH) if wide else to_tensor(x)
    found = nearest_neighbours(points, k, torch.Generator().manual_seed(seed)).numpy()
    return from_pairs(np.repeat(present, found.shape[1]), present[found.ravel()], (n_nodes, n_nodes))
