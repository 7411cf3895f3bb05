"""Two-dimensional layouts of an embedding."""

import numpy as np
import pandas as pd

SURE_PLACES = 3


def sample_nodes(clusters: np.ndarray, size: int) -> np.ndarray:
    """A fixed random sample, in node order, in which even a tiny cluster has a few nodes."""
    order = np.random.default_rng(0).permutation(len(clusters))
    later = pd.Series(clusters[order]).groupby(clusters[order]).cumcount().to_numpy() >= SURE_PLACES
    return np.sort(order[np.argsort(later, kind="stable")[:size]])


def t_sne(x: np.ndarray) -> np.ndarray:
    """Barnes-Hut t-SNE (van der Maaten 2014) of the rows. Equal rows share a point."""
    from sklearn.manifold import TSNE

    distinct, copies = np.unique(np.nan_to_num(x), axis=0, return_inverse=True)
    # The zeros give a one-column embedding the two components that the layout starts from.
    distinct = np.pad(distinct, ((0, 0), (0, 1)))
    if len(distinct) < 4:
        return np.eye(3)[copies, :2]
    perplexity = min(30, (len(distinct) - 1) / 3)
    return TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=0).fit_transform(distinct)[
        copies
    ]
