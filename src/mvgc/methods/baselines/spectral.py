"""Multi-view spectral clustering: the baseline that ignores the features."""

from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.methods.base import Method
from mvgc.ops.decomposition import leading_directions
from mvgc.ops.matrix import unit_rows
from mvgc.settings.baselines import SpectralSettings

# Products between two orthogonalisations. More would lose the smaller eigenvalues in float32.
POWER = 6


class Spectral(Method):
    """k-means on the unit rows of the top k eigenvectors of `mean_v (D_v + t_v)^-1/2 A_v (D_v + t_v)^-1/2`.

    `t_v` is `regularisation` times the view's mean degree. Without it the eigenvectors go to small
    components and dangling trees.
    """

    settings: SpectralSettings

    def embed(self, batch: GraphBatch) -> Tensor:
        degrees = [view.degrees + self.settings.regularisation * view.degrees.mean() for view in batch.views]
        scales = [degree.rsqrt().where(degree > 0, 0)[:, None] for degree in degrees]

        def lazy_power(h: Tensor) -> Tensor:
            # Averaging with the identity keeps the eigenvectors, and makes every eigenvalue non-negative.
            for _ in range(POWER):
                moved = sum(s * (view @ (s * h)) for view, s in zip(batch.views, scales, strict=True))
                h = (h + moved / len(scales)) / 2
            return h

        _, vectors = leading_directions(
            lazy_power, batch.n_nodes, self.n_clusters, self.settings.steps, batch.device
        )
        return unit_rows(vectors)
