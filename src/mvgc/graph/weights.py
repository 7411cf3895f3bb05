"""The unit of a view's weights, and the cure for weights that span many orders of magnitude."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from mvgc.graph.views import SharedEntity, View, stored_matrix


@dataclass(frozen=True)
class EdgeScale:
    """Brings the weights to a mean of 1, so that their unit does not matter.

    With a `median`, they are tempered first: those far above it count by their logarithm, and each node's
    strongest edge counts as a usual one at least. One huge weight can then not take a cluster for itself.
    """

    unit: float
    median: float | None = None

    @classmethod
    def fit(cls, view: View, tempered: bool) -> Self:
        weights = stored_matrix(view).data
        if not len(weights) or weights.min() == weights.max():
            return cls(float(weights.max(initial=0)) or 1.0)
        scale = cls(1.0, float(np.median(weights)) if tempered else None)
        return replace(scale, unit=float(scale._evened(weights).mean(dtype=float)))

    def transform(self, view: View) -> View:
        if self.unit == 1 and self.median is None:
            return view
        matrix = stored_matrix(view).copy()
        matrix.data = (self._evened(matrix.data) * np.float64(1 / self.unit)).astype(np.float32)
        if isinstance(view, SharedEntity):
            return SharedEntity(matrix)
        if self.median is None:
            return matrix
        raised = sp.diags_array(1 / matrix.max(1).toarray().ravel().clip(1e-30, 1)) @ matrix
        return sp.csr_array(raised.maximum(raised.T))

    def _evened(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.median is None else np.log1p(weights.astype(float) / self.median)
