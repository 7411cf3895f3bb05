"""Choose the number of clusters without labels: the elbow of the variance that k-means explains."""

import numpy as np
import torch
from scipy.optimize import isotonic_regression
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.methods.selection.starts import smoothed_start, stacked_start
from mvgc.ops.kmeans import explained_variance, kmeans
from mvgc.ops.matrix import sample_rows, unit_rows

MAX_CLUSTERS = 20
MIN_MEAN_SIZE = 5
# An elbow needs this many further numbers after it to be measured against.
LOOK_AHEAD = 7
CLEAR_ELBOW = 2.0
# The views are weighed under this many clusters, before the real number is known.
PROVISIONAL_CLUSTERS = 8
SAMPLED_NODES = 2000
# Gains below this share of the variance are noise, and must not make a ratio large.
MIN_GAIN = 1e-3


def choose_n_clusters(batch: GraphBatch) -> tuple[int, list[dict[str, float]]]:
    """The chosen number, and one row of evidence per candidate.

    Two embeddings each name their sharpest elbow. The larger of the clear ones wins, since a coarse split
    in one does not rule out a finer one in the other. If neither is clear, the sharper wins.
    """
    largest = max(2, min(MAX_CLUSTERS, batch.n_nodes // MIN_MEAN_SIZE))
    x = unit_rows(batch.components(128))
    rows = sample_rows(batch.n_nodes, SAMPLED_NODES, batch.device)
    elbows = {
        "elbow_smoothed": _elbows(
            smoothed_start(batch.views, x, min(PROVISIONAL_CLUSTERS, largest))[rows], largest
        ),
        "elbow_stacked": _elbows(stacked_start(batch.views, x, 4 * PROVISIONAL_CLUSTERS)[rows], largest),
    }
    named = [(float(ratios.max()), 2 + int(ratios.argmax())) for ratios in elbows.values()]
    chosen = max((k for sharpness, k in named if sharpness >= CLEAR_ELBOW), default=max(named)[1])
    return chosen, [
        {"n_clusters": k} | {name: float(ratios[k - 2]) for name, ratios in elbows.items()}
        for k in range(2, largest + 1)
    ]


def _elbows(z: Tensor, largest: int) -> np.ndarray:
    """For k from 2 to `largest`: what the k-th cluster adds to the explained variance, over the next one."""
    counts = [min(k, len(z)) for k in range(2, largest + LOOK_AHEAD + 1)]
    explained = torch.stack([explained_variance(z, kmeans(z, k, restarts=4).labels, k) for k in counts])
    # Gains can only fall. Where one rises, k-means was lucky or unlucky, and that must not pass for an elbow.
    gains = isotonic_regression(np.diff(explained.cpu().numpy(), prepend=0), increasing=False).x.clip(
        MIN_GAIN
    )
    return gains[: largest - 1] / gains[1:largest]
