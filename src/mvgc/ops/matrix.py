"""Constant matrices that multiply dense tensors quickly, forward and backward, on any device."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from mvgc.ops.precision import full_precision
from mvgc.ops.randomness import permutation

LinearMap = Callable[[Tensor], Tensor]

# Past this share of non-zeros a dense product is the faster one.
DENSE_FILL = 0.15
DENSE_MAX_ENTRIES = 50_000_000


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, product: LinearMap, transposed: LinearMap) -> Tensor:
        ctx.transposed = transposed
        return product(h.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradient), None, None


@full_precision
def apply_linear(product: LinearMap, transposed: LinearMap, h: Tensor) -> Tensor:
    """`product(h)`, with `transposed` as its backward pass: far faster than torch's sparse backward."""
    return _Linear.apply(h, product, transposed)


class _Dense(nn.Module):
    values: Tensor

    def __init__(self, values: Tensor) -> None:
        super().__init__()
        self.register_buffer("values", values, persistent=False)

    def forward(self, h: Tensor) -> Tensor:
        return self.values @ h


class _Csr(nn.Module):
    offsets: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, matrix: sp.csr_array) -> None:
        super().__init__()
        self.register_buffer("offsets", torch.tensor(matrix.indptr, dtype=torch.int32), persistent=False)
        self.register_buffer("columns", torch.tensor(matrix.indices, dtype=torch.int32), persistent=False)
        self.register_buffer("values", torch.tensor(matrix.data, dtype=torch.float32), persistent=False)

    def forward(self, h: Tensor) -> Tensor:
        # A weighted bag of rows is a CSR product, and twice as fast as torch.sparse's on a CPU.
        return nn.functional.embedding_bag(
            self.columns,
            h.contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )


class Matrix(nn.Module):
    """A constant matrix, stored dense or as CSR, whichever multiplies faster.

    It is a module so that `.to(device)` moves it; it adds nothing to a checkpoint.
    """

    def __init__(self, values: sp.sparray | np.ndarray | Tensor, symmetric: bool = False) -> None:
        super().__init__()
        self.shape = (values.shape[0], values.shape[1])
        self.product: nn.Module
        self.transposed: nn.Module
        size = self.shape[0] * self.shape[1]
        if isinstance(values, sp.sparray) and (values.nnz < DENSE_FILL * size or size > DENSE_MAX_ENTRIES):
            self.product = _Csr(values.tocsr())
            self.transposed = self.product if symmetric else _Csr(values.T.tocsr())
        else:
            dense = to_tensor(values)
            self.product = _Dense(dense)
            self.transposed = self.product if symmetric else _Dense(dense.T)

    def __matmul__(self, h: Tensor) -> Tensor:
        return apply_linear(self.product, self.transposed, h)


def to_tensor(values: sp.sparray | np.ndarray | Tensor) -> Tensor:
    """A dense float32 tensor, which may share memory with `values`."""
    if isinstance(values, sp.sparray):
        values = values.toarray()
    return torch.as_tensor(values, dtype=torch.float32)


def squared_lengths(x: Tensor) -> Tensor:
    """Of each row, (..., 1), without a temporary of the size of `x`."""
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True).square()


def unit_rows(x: Tensor) -> Tensor:
    """Rows scaled to length 1; rows of zeros stay zero."""
    return x * (squared_lengths(x) + 1e-12).rsqrt()


def row_blocks(n_rows: int, row_size: int, block_size: int = 4_000_000) -> list[slice]:
    """Slices that cover the rows, so that a temporary of `row_size` per row stays small."""
    step = max(1, block_size // max(1, row_size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def sample_rows(n_rows: int, limit: int, device: torch.device) -> Tensor | slice:
    """An index for all rows if there are at most `limit`, else for that many drawn at random."""
    return slice(None) if n_rows <= limit else permutation(n_rows, device)[:limit].sort().values
