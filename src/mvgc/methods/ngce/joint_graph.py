"""Eq. 5: the joint graph `J = Z Z^T + w (A + I)`, in its continuous and its binarised form."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.linalg import vecdot

from mvgc.graph.operators import Adjacency
from mvgc.graph.views import from_pairs
from mvgc.ops.matrix import DENSE_FILL, LinearMap, Matrix, row_blocks
from mvgc.ops.neighbours import nearest_neighbours
from mvgc.ops.precision import full_precision

# Up to this many nodes, every pair is compared when J is binarised.
EXACT_NODES = 7000
SIMILAR_NODES = 20
MINIMUM_SAMPLE = 3000
# Cosines can make a row sum negative.
DEGREE_FLOOR = 1.0


class JointGraph(NamedTuple):
    product: LinearMap
    row_sums: Tensor
    squared_row_sums: Tensor

    def normalised(self, normalisation: str) -> LinearMap:
        """The product with rows at unit "length", or with Eq. 8's symmetric "degree" scaling."""
        if normalisation == "length":
            scale = self.squared_row_sums.clamp_min(1e-12).rsqrt()[:, None]
            return lambda h: scale * self.product(h)
        scale = self.row_sums.clamp_min(DEGREE_FLOOR).rsqrt()[:, None]
        return lambda h: scale * self.product(scale * h)


def continuous(z: Tensor, view: Adjacency, weight: Tensor, view_squares: Tensor) -> JointGraph:
    """J, exactly, in time linear in N. `view_squares` are A's squared row sums."""
    linked = view @ z + z
    return JointGraph(
        lambda h: torch.addmm(weight * (view @ h + h), z, z.T @ h),
        z @ z.sum(0) + weight * (view.degrees + 1),
        vecdot(z, z @ (z.T @ z) + 2 * weight * linked) + weight**2 * (view_squares + 1),
    )


def adjacency_only(view: Adjacency, view_squares: Tensor) -> JointGraph:
    return JointGraph(lambda h: view @ h + h, view.degrees + 1, view_squares + 1)


@full_precision
@torch.no_grad()
def binarised(z: Tensor, edges: sp.csr_array, weight: float, level: float) -> JointGraph:
    """1 where J is above `level` of the way from its minimum to its maximum. `edges` is `A + I`, all ones."""
    kept = (_all_pairs if len(z) <= EXACT_NODES else _edges_and_neighbours)(z, edges, weight, level)
    matrix = Matrix(kept, symmetric=True).to(z.device)
    counts = matrix.product(z.new_ones(len(z), 1))[:, 0]
    return JointGraph(matrix.__matmul__, counts, counts)


def _all_pairs(z: Tensor, edges: sp.csr_array, weight: float, level: float) -> Tensor | sp.csr_array:
    joint = torch.from_numpy(edges.toarray()).to(z.device).addmm_(z, z.T, beta=weight)
    kept = joint.gt_(torch.lerp(*joint.aminmax(), level))
    if kept.sum() > DENSE_FILL * kept.numel():
        return kept
    return from_pairs(*np.divmod(np.flatnonzero(kept.cpu().numpy() > 0), len(z)), edges.shape)


def _edges_and_neighbours(z: Tensor, edges: sp.csr_array, weight: float, level: float) -> sp.csr_array:
    """Test only the edges and each node's most similar nodes, with the minimum taken from a sample."""
    sample = z[:: max(1, len(z) // MINIMUM_SAMPLE)]
    lowest = float((sample @ sample.T).min())
    threshold = lowest + level * (1 + weight - lowest)
    rows, columns = edges.tocoo().coords
    kept = _similar_pairs(z, rows, columns, threshold - weight)
    if threshold < 1:
        similar = nearest_neighbours(z, SIMILAR_NODES, torch.Generator().manual_seed(0)).cpu().numpy()
        nodes = np.repeat(np.arange(len(z), dtype=np.int32), similar.shape[1])
        unlinked = _similar_pairs(z, nodes, similar.ravel(), threshold)
        kept = kept.maximum(unlinked).maximum(unlinked.T)
    return kept


def _similar_pairs(z: Tensor, rows: np.ndarray, columns: np.ndarray, threshold: float) -> sp.csr_array:
    first, second = torch.from_numpy(rows).to(z.device), torch.from_numpy(columns).to(z.device)
    blocks = row_blocks(len(rows), z.shape[1], 500_000)
    passed = torch.cat(
        [vecdot(z.index_select(0, first[b]), z.index_select(0, second[b])) > threshold for b in blocks]
    )
    return from_pairs(rows[passed.cpu().numpy()], columns[passed.cpu().numpy()], (len(z), len(z)))
