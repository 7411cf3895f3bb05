"""k-means on the features: the baseline that ignores the graph."""

from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.settings.baselines import KMeansSettings


class KMeans(Method):
    settings: KMeansSettings
    embeds_any_graph = True
    uses_views = False

    def embed(self, batch: GraphBatch) -> Tensor:
        return batch.components(self.settings.components)
