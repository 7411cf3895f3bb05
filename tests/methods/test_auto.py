import numpy as np
import pytest
import torch
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from mvgc import GraphClusterer, MultiViewGraph
from mvgc.data.batch import GraphBatch
from mvgc.graph.operators import degree_scale, scaled_sum
from mvgc.ops.decomposition import eigenpairs
from mvgc.ops.matching import adjusted_rand
from mvgc.selection import search
from tests.support import planted, quick_fit


def nmi(graph, name="auto"):
    return quick_fit(name, graph).metrics["nmi"]


def test_two_views_of_pure_noise_cost_at_most_two_points():
    noisy = planted(nodes=2000, clusters=5, degree=[10] * 4, homophily=[0.6, 0.45, None, None])
    result = quick_fit("auto", noisy)
    assert result.metrics["nmi"] >= nmi(noisy.select(["view1", "view2"])) - 0.02
    assert result.view_weights["view3"] + result.view_weights["view4"] < 0.05


def test_a_heterophilic_view_beats_the_features_alone():
    graph = planted(nodes=1000, degree=[12], homophily=[0.0])
    assert nmi(graph) > nmi(graph, "kmeans") + 0.3


def test_useless_views_leave_the_features_score():
    graph = planted(nodes=1000, feature_noise=0.4, homophily=[None, None])
    assert nmi(graph) > nmi(graph, "kmeans") - 0.02


def test_good_views_rescue_features_that_say_almost_nothing():
    graph = planted(nodes=2000, clusters=5, feature_noise=1.5, homophily=[0.7, 0.5])
    assert nmi(graph, "kmeans") < 0.05
    assert nmi(graph) > 0.8


def test_a_tight_view_of_something_else_does_not_take_over():
    graph = planted(nodes=900, feature_noise=0.4)
    group = np.random.default_rng(0).integers(3, size=900)
    views = graph.views | {"unrelated": group[:, None] == group}
    assert nmi(MultiViewGraph(views, graph.features, labels=graph.labels, n_clusters=3)) > nmi(graph) - 0.03


@pytest.mark.parametrize("k", [2, 3, 5, 8, 12, 30, 150])
def test_the_planted_number_of_clusters_is_found(k):
    graph = planted(
        nodes=max(800, 20 * k), clusters=k, feature_noise=0.4 if k < 30 else 0.2, homophily=[0.8, 0.7], seed=k
    )
    model = GraphClusterer(n_clusters="auto", random_state=100).fit(graph)
    assert model.n_clusters_ == k == len(set(model.labels_))


@pytest.mark.parametrize("name", ["kmeans", "ccarl"])
def test_other_methods_get_that_number_too(name):
    model = GraphClusterer(name, "auto").fit(planted(nodes=750, clusters=25, feature_noise=0.1))
    assert model.n_clusters_ == 25 and model.verdict_ == "clear"


def test_levels_hold_the_groups_and_the_groups_of_groups():
    rng = np.random.default_rng(0)
    fine = np.arange(900) % 9
    x = 8 * np.eye(12)[fine // 3] + 5 * np.eye(12)[3 + fine] + rng.normal(size=(900, 12))
    model = GraphClusterer().fit(x)
    assert (
        adjusted_rand_score(fine // 3, model.levels_[3])
        > 0.99
        < adjusted_rand_score(fine, model.levels_[9]) + 0.02
    )
    assert np.array_equal(model.levels_[model.n_clusters_], model.labels_)
    assert all(len(set(labels)) == k for k, labels in model.levels_.items())


@pytest.mark.parametrize("features", [0, 4])
@pytest.mark.parametrize("nodes", [2, 3, 12])
def test_a_tiny_graph_gets_a_possible_number(nodes, features):
    path = np.eye(nodes, k=1)
    model = GraphClusterer().fit(
        path, features=np.random.default_rng(0).random((nodes, features)) if features else None
    )
    assert 1 <= model.n_clusters_ <= max(2, nodes // 2)


def test_a_graph_larger_than_the_sample_is_clustered_whole(monkeypatch):
    graph = planted(nodes=2000, feature_noise=0.4)
    whole = nmi(graph)
    monkeypatch.setattr(search, "SAMPLE", 400)
    assert nmi(graph) > whole - 0.03


def test_a_given_number_of_curved_clusters_is_not_cut():
    x, moon = make_moons(600, noise=0.05, random_state=0)
    model = GraphClusterer(n_clusters=2).fit(x)
    assert adjusted_rand_score(moon, model.labels_) > 0.98
    assert model.confidence_.min() > 0.5
    later, later_moon = make_moons(100, noise=0.05, random_state=1)
    assert adjusted_rand_score(later_moon, model.predict(later)) > 0.95


def test_the_walks_eigenpairs_are_the_dense_ones():
    torch.manual_seed(0)
    view = GraphBatch(planted(homophily=[0.9, 0.05])).views
    step = scaled_sum(view, [degree_scale(v, 1) / 2 for v in view])
    dense = torch.linalg.eigvalsh(step(torch.eye(300))).flip(0)
    torch.testing.assert_close(eigenpairs(step, torch.ones(300), 40)[0][:5], dense[:5], atol=2e-3, rtol=0)
    by_size = dense.abs().sort(descending=True).values
    torch.testing.assert_close(
        eigenpairs(step, torch.ones(300), 40, both_signs=True)[0][:5], by_size[:5], atol=2e-3, rtol=0
    )


def test_the_quick_ari_is_scikit_learns():
    first, second = torch.randint(4, (2, 200), generator=torch.Generator().manual_seed(0))
    second[:100] = first[:100]
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))
