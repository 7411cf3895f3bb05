"""How far confidence lies from the share of nodes that are right, on planted graphs from easy to hopeless.

python -m benchmarks.calibration [METHOD]
"""

import sys

import numpy as np
import pandas as pd

from mvgc import GraphClusterer, load_dataset
from tests.test_trust import are_right

NOISE_AND_HOMOPHILY = [
    (0.4, [0.7, 0.6]), (0.6, [0.6, 0.45]), (1, [0.6, 0.5]), (0.8, [0.45, 0.35]), (1.2, [0.4, 0.3]),
    (0.6, [None, None]),
]  # fmt: skip
GRAPHS = [
    {"clusters": k, "nodes": nodes, "feature_noise": noise, "homophily": homophily}
    for k, nodes in [(2, 1000), (5, 2000), (3, 400)]
    for noise, homophily in NOISE_AND_HOMOPHILY
] + [
    {"clusters": k, "nodes": 1500, "features": 0, "degree": [10], "homophily": [share]}
    for k, shares in [(2, [0.85, 0.75, 0.7, 0.66]), (4, [0.7, 0.58, 0.52, 0.45])]
    for share in shares
]


def error(nodes):
    """The mean gap, over ten bins of confidence, each weighted by its nodes."""
    bins = np.minimum(nodes.confidence * 10, 9).astype(int)
    return (nodes.confidence - nodes.right).groupby(bins).sum().abs().sum() / len(nodes)


def errors(method, seed):
    fits = []
    for settings in GRAPHS:
        graph = load_dataset("synthetic", seed=seed, **settings)
        model = GraphClusterer(method, random_state=seed).fit(graph)
        fits.append(pd.DataFrame({"confidence": model.confidence_, "right": are_right(graph, model.labels_)}))
    return {"all graphs together": error(pd.concat(fits)), "graph by graph": np.mean(list(map(error, fits)))}


if __name__ == "__main__":
    method = sys.argv[1] if sys.argv[1:] else "auto"
    print(pd.DataFrame([errors(method, seed) for seed in range(5)]).agg(["mean", "std"]).round(3))
