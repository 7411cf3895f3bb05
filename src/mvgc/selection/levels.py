"""Groups of clusters. A walk cannot see them where the clusters themselves are already far apart."""

import numpy as np
import torch
from scipy.cluster.hierarchy import cut_tree, linkage
from torch import Tensor

from mvgc.ops.kmeans import cluster_means

# The groups must be this many times further from each other than are the clusters in any of them.
FURTHER = 1.3


def coarser_levels(z: Tensor, labels: Tensor) -> list[Tensor]:
    """The labels at each height where average linkage of the clusters' centres makes a jump."""
    _, labels = labels.unique(return_inverse=True)
    if (k := int(labels.max()) + 1) < 3:
        return []
    tree = linkage(cluster_means(z, labels, k).double().cpu().numpy(), "average")
    counts = k - 1 - np.flatnonzero(tree[1:, 2] > FURTHER * tree[:-1, 2])
    return [torch.from_numpy(cut_tree(tree, count)[:, 0]).to(labels)[labels] for count in counts.tolist()]
