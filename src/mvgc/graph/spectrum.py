"""Features for a graph that has none: coordinates on the leading eigenvectors of its views."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency, scaled_sum
from mvgc.ops.decomposition import leading_directions
from mvgc.ops.matrix import LinearMap, unit_rows

# This many mean degrees are added to each degree. Otherwise small dangling groups take the leading
# eigenvectors of a sparse graph (Qin and Rohe 2013).
REGULARISATION = 3.0
# How far from the fitted nodes a new node may be, and still get coordinates.
REACH = 6


@dataclass(frozen=True, eq=False)
class Structure:
    """Negative eigenvalues count too, so heterophilic groups show as well."""

    features: Tensor  # (N, at most rank), unit rows
    signs: Tensor  # whether each column follows its neighbours' values, or opposes them

    @classmethod
    @torch.no_grad()
    def fit(cls, views: Sequence[Adjacency], rank: int) -> Self:
        step, degrees = _step(views), views[0].degrees
        values, vectors = leading_directions(lambda h: step(step(h)), len(degrees), rank, 8, degrees.device)
        # One last step leaves isolated nodes at exactly zero, or scaling would blow up their rounding.
        features = unit_rows(step(vectors * values.sqrt()) * len(vectors) ** 0.5)
        return cls(features.cpu(), (step(features) * features).sum(0).sign().cpu())

    @torch.no_grad()
    def transform(self, views: Sequence[Adjacency], fitted_rows: np.ndarray) -> Tensor:
        """Fitted nodes keep their coordinates, and new ones (row -1) take theirs from their neighbours."""
        step, device = _step(views), views[0].degrees.device
        known = torch.from_numpy(fitted_rows >= 0).to(device)[:, None]
        x, signs = self.features[fitted_rows].to(device) * known, self.signs.to(device)
        for _ in range(REACH):
            x = x.where(known, unit_rows(step(x) * signs * len(x)))
        return x.cpu()


def _step(views: Sequence[Adjacency]) -> LinearMap:
    degrees = [view.degrees + REGULARISATION * view.degrees.mean() for view in views]
    return scaled_sum(views, [degree.clamp_min(1e-12).rsqrt()[:, None] for degree in degrees])
