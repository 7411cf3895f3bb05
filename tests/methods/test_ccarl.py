import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score
from torch.nn.functional import normalize

from mvgc import MultiViewGraph
from mvgc.errors import DivergedError
from mvgc.ops.matrix import to_tensor
from tests.support import at_epoch, planted, prepared, quick_fit


def literal_codes(model, batch):
    for v, source in enumerate(batch.sources):
        looped = to_tensor(source) + torch.eye(batch.n_nodes)
        a = looped / (looped.sum(0) * looped.sum(1, keepdim=True)).sqrt()
        if model.settings.encoder == "gcn":
            first, second = model.encoder.weights[v]
            yield a @ torch.relu(a @ to_tensor(batch.scaled_features) @ first) @ second
        else:
            x = normalize(batch.components(128))
            yield normalize((0.7 * a @ (0.7 * a @ x + 0.3 * x) + 0.3 * x) @ model.encoder.weights[v])


@pytest.mark.parametrize("name", ["ccarl", "ccarl_paper"])
def test_losses_and_gradients_equal_the_equations(name):
    model, batch = prepared(
        name, planted(nodes=80), keep=0.3, dropout=0.0, self_training_from=0, self_training_weight=0.7
    )
    torch.nn.init.normal_(model.attention.scores)
    total = at_epoch(model, 0).training_step(batch)

    scaled = normalize if model.settings.unit_length else lambda x: x
    codes, anchors = list(literal_codes(model, batch)), scaled(model.anchors)
    transfer = sum((z @ anchors.T / model.settings.temperature).softmax(1) for z in codes) / 2
    alignment = sum(-(plan * transfer.log()).sum() / 80 for plan in model.alignment.assignments) / 2
    scores = [(torch.tanh(model.attention.hidden(z)) @ model.attention.scores).exp() for z in codes]
    context = scaled(sum(score * z for score, z in zip(scores, codes, strict=True)) / sum(scores)) @ anchors.T
    assigned = normalize(1 / (1 + (context[:, None] - model.centres).square().sum(2)), p=1)
    target = normalize(assigned.square() / assigned.sum(0), p=1).detach()
    expected = alignment + 0.7 * (target * (target / assigned).log()).sum() / 80

    torch.testing.assert_close(total, expected)
    torch.testing.assert_close(model.eval().embed(batch), context)
    parameters = list(model.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(total, parameters), torch.autograd.grad(expected, parameters)
    )


def test_alpha_makes_the_plans_follow_the_edges():
    def agreement_along_edges(alpha):
        model, batch = prepared("ccarl", planted(), keep=0.3, alpha=alpha, transport_steps=10)
        at_epoch(model, 0).training_step(batch)
        plan = model.alignment.assignments[0]
        return (plan * batch.views[0].neighbour_mean(plan)).sum(1).mean()

    assert agreement_along_edges(0.9) > 1.2 * agreement_along_edges(0.1)


@pytest.mark.parametrize("alpha", [0.1, 0.9])
@pytest.mark.parametrize("epsilon", [0.01, 1.0])
@pytest.mark.parametrize("name", ["ccarl", "ccarl_paper"])
def test_finite_across_the_papers_range(name, alpha, epsilon):
    assert np.isfinite(quick_fit(name, planted(), epochs=15, alpha=alpha, epsilon=epsilon).embedding).all()


@pytest.mark.parametrize("solver", ["pot_entropic", "pot_conditional_gradient"])
def test_pots_solvers_train_to_the_same_clusters(solver):
    graph = planted(nodes=90, feature_noise=0.3)
    ours, pots = (quick_fit("ccarl", graph, epochs=3, solver=name).labels for name in ("matrix_free", solver))
    assert adjusted_rand_score(ours, pots) > 0.9


def test_sampled_steps_do_as_well_as_whole_ones():
    graph = planted(nodes=1000)
    sampled, whole = (quick_fit("ccarl", graph, nodes_per_step=size).metrics["nmi"] for size in (300, 1000))
    assert sampled == pytest.approx(whole, abs=0.03)


def test_self_training_waits_for_its_epoch():
    history = quick_fit("ccarl", planted(), epochs=5, self_training_from=3).history
    assert [row["epoch"] for row in history if "loss/self_training" in row] == [4, 5]


def test_a_loss_that_is_not_finite_is_named_with_its_epoch():
    with pytest.raises(DivergedError, match=r"alignment loss became nan at epoch 2"):
        quick_fit("ccarl_paper", planted(), lr=1e30)


@pytest.mark.parametrize("name", ["ccarl", "ngce", "auto"])
def test_node_order_does_not_move_the_scores(name):
    graph = planted(nodes=600, homophily=[0.7, 0.6])

    def nmi(order):
        views = {view: matrix[order][:, order] for view, matrix in graph.views.items()}
        moved = MultiViewGraph(views, graph.features[order], labels=graph.labels[order], n_clusters=3)
        return np.mean([quick_fit(name, moved, seed).metrics["nmi"] for seed in (100, 101)])

    assert nmi(graph.labels.argsort()) == pytest.approx(nmi(np.arange(600)), abs=0.03)
