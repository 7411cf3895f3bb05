"""Principal components, without centring (and so densifying) a sparse matrix."""

import torch
from torch import Tensor

from mvgc.ops.decomposition import leading_directions
from mvgc.ops.matrix import Matrix


@torch.no_grad()
def principal_components(x: Matrix, rank: int, device: torch.device | None = None) -> Tensor:
    """The scores (N, min(rank, d)) of the rows of `x` on its directions of greatest variance."""
    n_rows, n_columns = x.shape
    mean = x.transposed(torch.full((n_rows, 1), 1 / n_rows, device=device))

    def scores(directions: Tensor) -> Tensor:
        return x.product(directions).sub_(mean.T @ directions)

    # Scores sum to zero over the rows, so the transposed product needs no centring.
    _, directions = leading_directions(lambda v: x.transposed(scores(v)), n_columns, rank, device=device)
    return scores(directions)
