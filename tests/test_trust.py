"""The verdict, the stability, the confidence and the weights."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import linear_sum_assignment, minimize
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from mvgc import GraphClusterer, MultiViewGraph, SharedEntity
from mvgc.trust.classifier import _regression
from mvgc.trust.features import Gaussians
from mvgc.trust.stability import stability
from tests.support import planted


def noise_inputs():
    rng = np.random.default_rng(100)
    for shape in [(100, 2), (300, 1), (400, 3), (200, 10), (300, 50)]:
        yield MultiViewGraph(features=rng.normal(size=shape))
        yield MultiViewGraph(features=pd.DataFrame(rng.random(shape)))
    yield MultiViewGraph(
        features=pd.DataFrame({"x": rng.lognormal(size=300), "sex": rng.choice(["f", "m"], 300)})
    )
    yield MultiViewGraph(features=rng.integers(2, size=(400, 6)))
    yield MultiViewGraph(features=rng.poisson(0.05, (200, 600)))
    yield MultiViewGraph({"shops": SharedEntity(rng.random((300, 100)) < 0.04)})
    for nodes, degree in [(60, 5), (200, 3), (300, 10), (500, 2), (400, 30)]:
        yield planted(nodes=nodes, features=0, homophily=[None], degree=[degree])
    yield MultiViewGraph(planted(homophily=[None, None]).views, rng.normal(size=(300, 4)))


def test_noise_gets_none_and_still_a_split():
    models = [GraphClusterer(n_clusters="auto", random_state=100).fit(graph) for graph in noise_inputs()]
    assert len(models) == 20 and sum(model.verdict_ == "none" for model in models) >= 19
    assert all(model.n_clusters_ > 1 for model in models)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"feature_noise": 0.3}, "clear"),
        ({"features": 0, "homophily": [0.8, 0.7]}, "clear"),
        ({"features": 3, "feature_noise": 0.1, "homophily": [None, None]}, "clear"),
        ({"nodes": 2000, "clusters": 5, "feature_noise": 0.55, "homophily": [None, None]}, "weak"),
    ],
)
def test_planted_clusters_are_clear_or_weak(changes, verdict):
    assert GraphClusterer(random_state=100).fit(planted(**changes)).verdict_ == verdict


def test_categories_count_if_something_goes_with_them():
    rng, plan = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame({"plan": np.array(list("abc"))[plan], "spend": plan + rng.normal(0, 0.4, 300)})
    assert GraphClusterer().fit(table).verdict_ == "clear"


def test_two_halves_of_one_blob_are_less_stable_than_a_blob_apart():
    x = np.random.default_rng(0).normal(size=(700, 6))
    x[600:] += 8
    model = GraphClusterer(n_clusters=4, random_state=100).fit(x)
    assert model.stability_[model.labels_[-1]] > 0.95 > 0.8 > np.median(model.stability_)


def test_stability_is_the_mean_jaccard_index_with_the_best_match():
    labels = torch.arange(900) % 3
    merged = stability(labels, lambda rows: labels[rows].clamp_max(1))
    torch.testing.assert_close(merged, torch.tensor([1, 0.5, 0.5]), atol=0.02, rtol=0)


def are_right(graph, labels):
    clusters, classes = linear_sum_assignment(contingency_matrix(labels, graph.labels), maximize=True)
    return pd.Series(classes, clusters).reindex(labels).to_numpy() == graph.labels


@pytest.mark.parametrize("name", ["auto", "kmeans"])
def test_confidence_is_the_share_that_is_right(name):
    graphs = [
        planted(nodes=1000, clusters=k, feature_noise=noise, homophily=homophily, seed=100 + k)
        for k in (2, 5)
        for noise, homophily in [(0.4, [0.7, 0.6]), (0.6, [0.6, 0.4]), (0.5, [None, None]), (1.2, [0.4, 0.3])]
    ]
    confidence, right = [], []
    for graph in graphs:
        model = GraphClusterer(name, random_state=100).fit(graph)
        confidence.append(model.confidence_)
        right.append(are_right(graph, model.labels_))
        if 0.7 < right[-1].mean() < 0.99:
            assert confidence[-1][~right[-1]].mean() < confidence[-1][right[-1]].mean() - 0.05
    nodes = pd.DataFrame({"confidence": np.concatenate(confidence), "right": np.concatenate(right)})
    excess = (nodes.confidence - nodes.right).groupby(pd.cut(nodes.confidence, 10), observed=True).sum()
    assert excess.abs().sum() / len(nodes) < (0.05 if name == "auto" else 0.08)


def test_the_classifiers_weights_are_scipys_bounded_optimum():
    random = torch.Generator().manual_seed(0)
    labels = torch.randint(3, (500,), generator=random)
    evidence = (
        torch.randn(3, 500, 3, generator=random)
        + torch.tensor([1, 0.5, -0.5])[:, None, None] * torch.eye(3)[labels]
    )

    def loss(weights):
        return float(
            torch.nn.functional.cross_entropy(
                torch.tensordot(torch.tensor(weights), evidence.double(), 1), labels
            )
        )

    expected = minimize(loss, np.ones(3), bounds=[(0, None)] * 3).x
    np.testing.assert_allclose(_regression(evidence, labels), expected, atol=0.01)


def test_a_nodes_own_part_is_left_out_of_its_centre():
    x, members = torch.randn(12, 3, generator=torch.Generator().manual_seed(0)), torch.eye(2).repeat(6, 1)
    model = Gaussians.fit(x + 3 * members[:, :1], members)
    without_first = Gaussians.fit((x + 3 * members[:, :1])[1:], members[1:])
    literal = Gaussians(without_first.centres, without_first.sizes, model.precision).evidence(x[:1] + 3)
    torch.testing.assert_close(model.evidence(x[:1] + 3, members[:1]), literal)


@pytest.mark.parametrize(
    "changes",
    [
        {"feature_noise": 0.25, "homophily": [0.45, 0.4]},
        {"feature_noise": 1.0, "homophily": [0.8, 0.45]},
        {"feature_noise": 1.0, "homophily": [0.45, 0.8]},
    ],
)
def test_the_heaviest_source_is_the_one_whose_removal_changes_most(changes):
    graph = planted(nodes=1000, **changes)
    model = GraphClusterer(random_state=100).fit(graph)
    kept = {
        source: adjusted_rand_score(model.labels_, GraphClusterer(weights={source: 0}).fit_predict(graph))
        for source in model.view_weights_
    }
    heaviest = max(model.view_weights_, key=model.view_weights_.get)
    assert heaviest == min(kept, key=kept.get) and model.view_weights_[heaviest] > 0.5
