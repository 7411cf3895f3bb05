"""k-means on the features: the baseline that ignores the graph."""

from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_counts
from mvgc.methods.base import Method


class KMeans(Method):
    def __init__(self, components: int) -> None:
        super().__init__()
        require_counts(1, components=components)
        self.components = components

    def embed(self, batch: GraphBatch) -> Tensor:
        return batch.components(self.components)
