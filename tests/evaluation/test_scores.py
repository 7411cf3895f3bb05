from itertools import permutations

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn import metrics

from mvgc import MultiViewGraph
from mvgc.data.batch import GraphBatch
from mvgc.evaluation.label_free import label_free_scores
from mvgc.evaluation.supervised import supervised_scores
from tests.support import random_view


@pytest.mark.parametrize(("classes", "clusters"), [(3, 3), (2, 5), (5, 2), (4, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_supervised_scores_match_brute_force_and_scikit_learn(classes, clusters, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=80)
    predicted = np.where(rng.random(80) < 0.5, truth % clusters, rng.integers(clusters, size=80))
    renamed = [np.array(names)[predicted] for names in permutations(range(max(classes, clusters)), clusters)]
    acc, f1 = max(
        ((guess == truth).mean(), metrics.f1_score(truth, guess, labels=range(classes), average="macro"))
        for guess in renamed
    )
    assert supervised_scores(truth, predicted) == pytest.approx(
        {
            "acc": acc,
            "f1": f1,
            "nmi": metrics.normalized_mutual_info_score(truth, predicted),
            "ari": metrics.adjusted_rand_score(truth, predicted),
            "largest_class_share": np.bincount(truth).max() / 80,
        }
    )


def test_unlabelled_nodes_are_not_scored():
    assert supervised_scores(np.array([0, 0, 1, 1, -1, -1]), np.array([1, 1, 0, 0, 0, 1]))["acc"] == 1


def test_label_free_scores_match_networkx_and_scikit_learn():
    torch.manual_seed(0)
    view, x, labels = random_view(60, 0.1), torch.randn(60, 4), torch.randint(3, (60,))
    labels[0] = 3
    scores = label_free_scores(GraphBatch(MultiViewGraph({"a": view, "empty": 0 * view})), x, labels)
    network = nx.from_scipy_sparse_array(view)
    groups = [np.flatnonzero(labels == cluster).tolist() for cluster in range(4)]
    modularity = nx.community.modularity(network, groups)
    conductance = np.mean([nx.conductance(network, group, weight="weight") for group in groups])
    assert scores == pytest.approx(
        {
            "silhouette": metrics.silhouette_score(x, labels),
            "modularity": modularity,
            "modularity/a": modularity,
            "conductance": conductance,
            "conductance/a": conductance,
        },
        abs=1e-5,
    )
