"""A view as a linear operator, in the cheapest form that is exact."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from mvgc.graph.twins import collapse_twins
from mvgc.graph.views import SharedEntity, View, from_pairs, without_diagonal
from mvgc.ops.matrix import LinearMap, Matrix, apply_linear, row_blocks


class Adjacency(nn.Module, ABC):
    """A symmetric N x N matrix A with a zero diagonal, known by its products."""

    degrees: Tensor

    def __init__(self, degrees: np.ndarray | Tensor) -> None:
        super().__init__()
        self.register_buffer("degrees", torch.as_tensor(degrees, dtype=torch.float32), persistent=False)

    @abstractmethod
    def product(self, h: Tensor) -> Tensor:
        """`A h` as a new tensor, outside autograd."""

    @abstractmethod
    def squared_row_sums(self) -> Tensor:
        """`sum_j A_ij^2`, (N,)."""

    def __matmul__(self, h: Tensor) -> Tensor:
        """`A h`, for h of shape (N, d)."""
        return apply_linear(self.product, self.product, h)

    def normalised(self, h: Tensor) -> Tensor:
        """`D^-1/2 (A + I) D^-1/2 h`, where D holds the row sums of `A + I`."""
        scale = (self.degrees + 1).rsqrt()[:, None]

        def product(h: Tensor) -> Tensor:
            scaled = h * scale
            return self.product(scaled).add_(scaled).mul_(scale)

        return apply_linear(product, product, h)

    def neighbour_mean(self, h: Tensor) -> Tensor:
        """The weighted mean of h over each node's neighbours; zero for a node with none."""
        return (self @ h) / torch.where(self.degrees > 0, self.degrees, 1)[:, None]


class MatrixAdjacency(Adjacency):
    """A stored as it is."""

    def __init__(self, matrix: sp.csr_array) -> None:
        super().__init__(matrix.sum(1))
        self.matrix = Matrix(matrix, symmetric=True)
        self.source = matrix

    def product(self, h: Tensor) -> Tensor:
        return self.matrix.product(h)

    def squared_row_sums(self) -> Tensor:
        return torch.as_tensor(self.source.power(2).sum(1)).to(self.degrees)


class TwinAdjacency(Adjacency):
    """`A = P C P^T - I`, where P puts each node in its class of twins."""

    def __init__(self, classes: np.ndarray, core: sp.csr_array) -> None:
        sizes = np.bincount(classes)
        super().__init__((core @ sizes)[classes] - 1)
        self.membership = Matrix(from_pairs(np.arange(len(classes)), classes))
        self.core = Matrix(core, symmetric=True)
        self.squares = (core.power(2) @ sizes)[classes] - 1

    def product(self, h: Tensor) -> Tensor:
        return self.membership.product(self.core.product(self.membership.transposed(h))).sub_(h)

    def squared_row_sums(self) -> Tensor:
        return torch.as_tensor(self.squares).to(self.degrees)


class EntityAdjacency(Adjacency):
    """`A = B B^T` less its diagonal, for a nodes x entities matrix B."""

    diagonal: Tensor

    def __init__(self, incidence: sp.csr_array) -> None:
        # An entity with one node links nothing. Without those, an isolated node's row is exactly zero.
        incidence = incidence[:, np.bincount(incidence.indices, minlength=incidence.shape[1]) > 1]
        self.source = incidence.astype(np.float64)
        diagonal = self.source.power(2).sum(1)
        super().__init__(self.source @ self.source.sum(0) - diagonal)
        self.incidence = Matrix(incidence)
        self.register_buffer(
            "diagonal", torch.tensor(diagonal, dtype=torch.float32)[:, None], persistent=False
        )

    def product(self, h: Tensor) -> Tensor:
        return self.incidence.product(self.incidence.transposed(h)).addcmul_(self.diagonal, h, value=-1)

    def squared_row_sums(self) -> Tensor:
        # Row i of B B^T has squared length b_i^T (B^T B) b_i: a sum over pairs of the node's own entities.
        b = self.source
        overlap = (b.T @ b).tocsr()
        overlap.sort_indices()
        counts = np.diff(b.indptr)
        owners = np.repeat(np.arange(b.shape[0]), counts)
        sums = -(b.power(2).sum(1) ** 2)
        for block in row_blocks(b.nnz, int(np.square(counts, dtype=np.int64).sum()) // max(1, b.nnz)):
            pairs = b[owners[block]].tocoo()
            first = pairs.row + block.start
            terms = b.data[first] * pairs.data * overlap[b.indices[first], pairs.col]
            sums += np.bincount(owners[first], terms, minlength=len(sums))
        return torch.as_tensor(sums).to(self.degrees)


def degree_scale(view: Adjacency, added: float) -> Tensor:
    """(N, 1). On both sides of a view, it leaves rows that sum to about 1. `added` is in mean degrees."""
    return ((view.degrees + added * view.degrees.mean()) / (1 + added)).clamp_min(1e-12).rsqrt()[:, None]


def scaled_sum(views: Sequence[Adjacency], scales: Sequence[Tensor]) -> LinearMap:
    """The sum over the views of `S A S`, where S holds a view's scales (N, 1)."""

    def product(h: Tensor) -> Tensor:
        total = torch.zeros_like(h)
        for view, scale in zip(views, scales, strict=True):
            total.addcmul_(view.product(h * scale), scale)
        return total

    return product


def as_operator(view: View) -> Adjacency:
    if isinstance(view, SharedEntity):
        incidence = view.incidence
        n_pairs = np.square(np.bincount(incidence.indices), dtype=np.int64).sum()
        if n_pairs > 2 * incidence.nnz:
            return EntityAdjacency(incidence)
        view = without_diagonal((incidence @ incidence.T).tocsr())
    twins = collapse_twins(view)
    return MatrixAdjacency(view) if twins is None else TwinAdjacency(*twins)
