import numpy as np
import pytest
import torch

from mvgc import MultiViewGraph
from mvgc.data.batch import GraphBatch
from mvgc.methods.selection.block_model import RIDGE, BlockModel, _fit_compatibility
from mvgc.methods.selection.cluster_count import choose_n_clusters
from mvgc.ops.matrix import unit_rows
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


def test_compatibility_steps_end_at_the_likelihoods_maximum():
    torch.manual_seed(0)
    neighbours, log_shares = 0.3 * torch.randn(1, 300, 3), torch.tensor([0.5, 0.3, 0.2]).log()
    evidence = 3 * torch.randn(300, 3) + 3 * neighbours[0]
    compatibility = torch.zeros(1, 3, 3)
    for _ in range(200):
        compatibility = _fit_compatibility(compatibility, neighbours, log_shares, evidence)
    weights = compatibility[0].requires_grad_()
    mixture = ((neighbours[0] @ weights + log_shares).softmax(1) * evidence.exp()).sum(1)
    (gradient,) = torch.autograd.grad(mixture.log().sum() - RIDGE / 2 * weights.square().sum(), weights)
    assert weights.abs().max() > 0.5
    assert gradient.abs().max() < 1e-3


def test_a_withheld_nodes_features_do_not_echo_back_through_noise():
    torch.manual_seed(0)
    graph = planted(nodes=2000, feature_noise=0.5, degree=[3], homophily=[None], imbalance=1.0)
    batch = GraphBatch(graph)
    fitted = BlockModel(batch.views, unit_rows(batch.components(64)), 3).fit(torch.tensor(graph.labels), 15)
    assert (fitted.log_prior.exp() - 1 / 3).abs().mean() < 0.05


def test_the_planted_number_of_clusters_is_found():
    def chosen(k):
        torch.manual_seed(k)
        graph = planted(nodes=800, clusters=k, feature_noise=0.4, homophily=[0.8, 0.7], seed=k)
        return choose_n_clusters(GraphBatch(graph))[0]

    assert sum(chosen(k) == k for k in range(2, 13)) >= 10


@pytest.mark.parametrize("nodes", [2, 3, 12])
def test_a_tiny_graph_gets_a_possible_number(nodes):
    torch.manual_seed(0)
    chosen, evidence = choose_n_clusters(GraphBatch(planted(nodes=nodes, clusters=2, degree=[1, 1])))
    assert [chosen] == [row["n_clusters"] for row in evidence] == [2]
