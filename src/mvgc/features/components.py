"""Principal components, without centring (and so densifying) a sparse matrix."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from mvgc.ops.decomposition import leading_directions
from mvgc.ops.matrix import Matrix


class Gaps(NamedTuple):
    """For a matrix of B blocks of columns. A node is zero in a block that it is missing from."""

    missing: Tensor  # (N, B), as ones
    columns: Tensor  # (B, d), with ones at each block's own


@dataclass(frozen=True, eq=False)
class Projection:
    """Onto the directions of greatest variance. A node that a block lacks lies at that block's mean."""

    mean: Tensor  # (1, d)
    directions: Tensor  # (d, rank)
    greatest_variance: float = 0.0

    @classmethod
    @torch.no_grad()
    def fit(cls, x: Matrix, rank: int, gaps: Gaps | None = None, device: torch.device | None = None) -> Self:
        n_rows, n_columns = x.shape
        mean = x.transposed(torch.full((n_rows, 1), 1 / n_rows, device=device)).T
        if gaps:
            mean /= (1 - gaps.missing.mean(0) @ gaps.columns).clamp_min(1 / n_rows)

        def gram_product(directions: Tensor) -> Tensor:
            # Scores sum to zero over the rows, so the transposed product needs no centring.
            scores = cls(mean, directions).transform(x, gaps)
            return x.transposed(scores) + ((gaps.columns * mean).T @ (gaps.missing.T @ scores) if gaps else 0)

        squares, directions = leading_directions(gram_product, n_columns, rank, device=device)
        return cls(mean, directions, float(squares[0]) / n_rows)

    @torch.no_grad()
    def transform(self, x: Matrix, gaps: Gaps | None = None) -> Tensor:
        """The scores, (N, min(rank, d))."""
        scores = x.product(self.directions).sub_(self.mean @ self.directions)
        return scores.addmm_(gaps.missing, gaps.columns * self.mean @ self.directions) if gaps else scores


def principal_components(x: Matrix, rank: int, device: torch.device | None = None) -> Tensor:
    return Projection.fit(x, rank, device=device).transform(x)
