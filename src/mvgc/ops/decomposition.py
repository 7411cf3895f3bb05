"""Leading singular vectors of a matrix that is known only by its products."""

import torch
from torch import Tensor

from mvgc.ops.matrix import LinearMap

OVERSAMPLING = 16


@torch.no_grad()
def leading_directions(
    gram_product: LinearMap, size: int, rank: int, steps: int = 4, device: torch.device | None = None
) -> tuple[Tensor, Tensor]:
    """The largest eigenvalues (rank,) and their vectors (size, rank) of a positive semi-definite operator.

    Subspace iteration (Halko, Martinsson and Tropp 2011), and exact when the operator is small. The start
    is fixed, so the result depends on the operator alone and can be shared between seeds.
    """
    if size <= 2 * (rank + OVERSAMPLING):
        basis = torch.eye(size, device=device)
    else:
        basis = torch.randn(size, rank + OVERSAMPLING, generator=torch.Generator().manual_seed(0)).to(device)
        for _ in range(steps):
            basis = torch.linalg.qr(gram_product(basis)).Q
    values, rotation = torch.linalg.eigh((basis.T @ gram_product(basis)).double())
    return values.flip(0)[:rank].clamp_min(0).float(), basis @ rotation.flip(1)[:, :rank].float()
