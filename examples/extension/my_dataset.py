"""A dataset from outside the package: points on rings, each linked to the next on its ring."""

import numpy as np
import pandas as pd

from mvgc import MultiViewGraph


def rings(count, points, noise):
    node = np.arange(count * points)
    ring = node // points
    edges = pd.DataFrame({"source": node, "target": ring * points + (node + 1) % points})
    features = np.eye(count)[ring] + np.random.default_rng(0).normal(0, noise, (len(node), count))
    return MultiViewGraph({"next": edges}, features, labels=ring, n_clusters=count)
