"""Features for a graph that has none: coordinates on the leading eigenvectors of its views."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency
from mvgc.ops.decomposition import leading_directions
from mvgc.ops.matrix import unit_rows

# This many mean degrees are added to each degree. Otherwise small dangling groups take the leading
# eigenvectors of a sparse graph (Qin and Rohe 2013).
REGULARISATION = 3.0


@torch.no_grad()
def structural_features(views: Sequence[Adjacency], rank: int) -> Tensor:
    """Unit rows (N, at most `rank`). Negative eigenvalues count too, so heterophilic groups show as well."""
    degrees = [view.degrees + REGULARISATION * view.degrees.mean() for view in views]
    scales = [degree.clamp_min(1e-12).rsqrt()[:, None] for degree in degrees]

    def step(h: Tensor) -> Tensor:
        total = torch.zeros_like(h)
        for view, scale in zip(views, scales, strict=True):
            total.addcmul_(view.product(h * scale), scale)
        return total

    values, vectors = leading_directions(lambda h: step(step(h)), len(scales[0]), rank, 8, scales[0].device)
    # One last step leaves isolated nodes at exactly zero, where scaling would blow up their rounding noise.
    return unit_rows(step(vectors * values.sqrt()) * len(vectors) ** 0.5)
