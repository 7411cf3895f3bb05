import numpy as np
import pytest
import scipy.sparse as sp
import torch

from mvgc import MultiViewGraph
from mvgc.errors import InputError
from mvgc.methods import reconstruction
from mvgc.methods.ngce import joint_graph
from mvgc.methods.ngce import method as ngce
from mvgc.methods.ngce.losses import recovery_loss
from mvgc.ops.matrix import to_tensor, unit_rows
from tests.methods import dense_ngce
from tests.support import at_epoch, method, planted, prepared, quick_fit, random_view

EXACT = {
    "refresh_interval": 1,
    "contrast_from": 0,
    "dropout": 0.0,
    "input_dropout": 0.0,
    "view_score": "cosine",
}
RAW = {"inputs": "features", "target": "features", "start": "random", "recovery_weight": 1.0}


def with_features(kind, **changes):
    graph = planted(nodes=80, features=40, **changes)
    x = {
        "real": graph.features,
        "binary": graph.features > 0.4,
        "count": (2 * graph.features).clip(0).round(),
    }
    return MultiViewGraph(graph.views, x[kind], n_clusters=3)


@pytest.mark.parametrize(
    ("name", "kind", "changes"),
    [
        ("ngce", "real", {"joint_graph": "continuous", "order": 3}),
        ("ngce", "real", {"joint_graph": "binarised"}),
        ("ngce", "real", {"joint_graph": "adjacency", "normalisation": "degree"}),
        ("ngce", "binary", RAW | {"joint_graph": "binarised", "order": 2}),
        ("ngce", "count", RAW | {"joint_graph": "continuous"}),
        ("ngce", "binary", RAW | {"joint_graph": "continuous", "similarity": "features"}),
        ("ngce_paper", "binary", {}),
        ("ngce_paper", "real", {}),
    ],
)
def test_losses_and_gradients_equal_the_dense_transcription(name, kind, changes, monkeypatch):
    graph = with_features(kind)
    model, batch = prepared(name, graph, **EXACT | changes)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    raw = model.settings.inputs == "features"
    assert model.target.kind == (kind if raw else "real")
    inputs = to_tensor(graph.features) if raw else model.inputs
    x = inputs if kind != "real" else model.target.columns(slice(None))
    mask = (torch.rand_like(x) > 0.2).float()
    monkeypatch.setattr(ngce, "keep_mask", lambda *_: mask)
    before = model.consensus.labels, model.consensus.weights

    total = at_epoch(model, 1).training_step(batch)

    adjacencies = [to_tensor(view) for view in graph.views.values()]
    expected = dense_ngce.losses(model, inputs, x, adjacencies, mask, before, model.consensus.labels)
    for term, value in expected.items():
        torch.testing.assert_close(model.readings[f"loss/{term}"], value, rtol=1e-4, atol=1e-6)
    parameters = list(model.parameters())
    dense_gradients = torch.autograd.grad(sum(expected.values()), parameters)
    for fast, dense in zip(torch.autograd.grad(total, parameters), dense_gradients, strict=True):
        assert (fast - dense).norm() <= 1e-3 * dense.norm()


def test_the_continuous_graph_is_exact_with_weighted_edges():
    model, batch = prepared("ngce", MultiViewGraph({"a": random_view(50, 0.2)}, n_clusters=2))
    z, h, view = unit_rows(torch.randn(50, 4)), torch.randn(50, 3), batch.views[0]
    fast = joint_graph.continuous(z, view, torch.tensor(0.4), model.consensus.view_squares[0])
    dense = z @ z.T + 0.4 * (to_tensor(batch.sources[0]) + torch.eye(50))
    torch.testing.assert_close((fast.product(h), *fast[1:]), (dense @ h, dense.sum(1), dense.square().sum(1)))


@pytest.mark.parametrize("weight", [0.95, 0.4])
def test_the_large_graph_binarisation_finds_the_same_edges(weight, monkeypatch):
    torch.manual_seed(0)
    z = unit_rows(torch.randn(300, 12))
    edges = random_view(300, 0.05, weighted=False) + sp.eye_array(300, dtype="float32")
    exact = joint_graph.binarised(z, edges, weight, 0.707).product(torch.eye(300))
    monkeypatch.setattr(joint_graph, "EXACT_NODES", 0)
    assert torch.equal(joint_graph.binarised(z, edges, weight, 0.707).product(torch.eye(300)), exact)
    assert (exact > to_tensor(edges)).any() == (weight < 0.5)


def test_sampled_columns_estimate_the_recovery_loss():
    torch.manual_seed(0)
    x = (torch.rand(200, 1000) < 0.05).float()
    h, some = x + 0.1 * torch.rand_like(x), slice(250)
    estimate = recovery_loss(unit_rows(h[:, some]), x[:, some], 1000, unit_length=True)
    assert estimate == pytest.approx(float(recovery_loss(unit_rows(h), x, 1000, unit_length=True)), rel=0.05)


def test_a_sparse_target_serves_its_columns():
    x, index = random_view(40, 0.1, weighted=False), torch.tensor([3, 17, 30])
    assert torch.equal(reconstruction.FeatureTarget(x).columns(index), to_tensor(x)[:, index])


def test_the_stages_show_in_the_history():
    history = quick_fit(
        "ngce", planted(), epochs=8, contrast_from=5, refresh_interval=3, view_score="explained"
    ).history
    assert [row["epoch"] for row in history if "loss/contrast" in row] == [6, 7, 8]
    weights = np.array([row["view_weight/view1"] for row in history])
    assert np.flatnonzero(np.diff(weights)).tolist() == [2, 4, 5]


@pytest.mark.parametrize(
    ("changes", "keeps_the_edges"),
    [({"homophily": [0.8, 0.8]}, True), ({"homophily": [None, 0.0], "feature_noise": 0.35}, False)],
)
def test_the_form_of_the_joint_graph_follows_the_data(changes, keeps_the_edges):
    model, _ = prepared("ngce", planted(nodes=1000, clusters=5, **changes))
    assert (model.form == "adjacency") == keeps_the_edges


@pytest.mark.parametrize("form", ["continuous", "adjacency"])
def test_the_papers_highest_order_stays_finite_on_a_dense_graph(form):
    graph = planted(nodes=1500, degree=[1400], homophily=[0.5])
    embedding = quick_fit("ngce", graph, epochs=3, contrast_from=0, order=15, joint_graph=form).embedding
    np.testing.assert_allclose(np.linalg.norm(embedding, axis=1), 1, rtol=1e-4)


def test_training_on_a_piece_clusters_the_whole_graph():
    graph = planted(nodes=1500, homophily=[0.8, 0.7])
    piece, whole = (quick_fit("ngce", graph, epochs=20, training_nodes=size) for size in (400, 1500))
    assert piece.metrics["nmi"] > whole.metrics["nmi"] - 0.05 > 0.7


def test_settings_with_nothing_to_train_on_are_refused():
    with pytest.raises(InputError, match="without a loss"):
        method("ngce", reconstruction_weight=0, recovery_weight=0)
