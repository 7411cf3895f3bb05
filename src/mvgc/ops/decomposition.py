"""Leading singular vectors of a matrix that is known only by its products."""

import torch
from torch import Tensor

from mvgc.ops.matrix import LinearMap
from mvgc.ops.randomness import normal_like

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


@torch.no_grad()
def eigenpairs(step: LinearMap, like: Tensor, rank: int, both_signs: bool = False) -> tuple[Tensor, Tensor]:
    """The top eigenvalues and vectors of a symmetric operator on `len(like)` rows, with a norm near 1.

    Subspace iteration with a Chebyshev filter (Zhou and Saad 2007), which also separates eigenvalues that lie
    close together. With `both_signs` they are ranked by their size, which is what is returned.
    """
    # The fewer the vectors, the slower they converge.
    rounds, degree = (3 if rank > 32 else 6, 4) if both_signs else (4, 6)
    basis = image = normal_like(like.new_empty(len(like), min(len(like), rank + rank // 8 + 4)))
    cut = 0.0
    for done in range(rounds + 1):
        if done:
            # The filter damps the eigenvalues within `radius` of `centre`.
            centre, radius = (0.0, cut) if both_signs else ((cut - 1) / 2, (cut + 1) / 2)
            before, basis = basis, (image - centre * basis) / radius
            for _ in range(degree - 1):
                before, basis = basis, step(basis).sub_(basis, alpha=centre).mul_(2 / radius).sub_(before)
        basis = torch.linalg.qr(basis).Q.contiguous()
        image = step(basis)
        values, rotation = torch.linalg.eigh(((image if both_signs else basis).T @ image).double())
        values, order = (values.abs().sqrt() if both_signs else values).float().sort(descending=True)
        basis, image = basis @ rotation[:, order].float(), image @ rotation[:, order].float()
        cut = max(float(values[-1]), 0.1 * float(values[0]) * both_signs, 1e-3)
    return values[:rank], basis[:, :rank]
