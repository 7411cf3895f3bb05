import numpy as np
import pytest
import scipy.sparse as sp
import torch

from mvgc import SharedEntity
from mvgc.graph import edges
from mvgc.graph.operators import EntityAdjacency, MatrixAdjacency, TwinAdjacency, as_operator
from mvgc.graph.sampling import snowball
from mvgc.graph.twins import collapse_twins
from mvgc.graph.views import as_view, from_pairs, induced
from tests.support import random_view

N = 90


def twins(seed, classes):
    core = random_view(classes, 0.15, seed).toarray() + np.eye(classes)
    members = np.random.default_rng(seed).integers(classes, size=N)
    return as_view("twins", core[members][:, members])


def entities(seed, n_entities, density):
    incidence = sp.random_array((N, n_entities), density=density, rng=np.random.default_rng(seed))
    return as_view("entities", SharedEntity(incidence))


FORMS = {
    "sparse": (lambda seed: random_view(N, 0.03, seed), MatrixAdjacency),
    "dense": (lambda seed: random_view(N, 0.5, seed), MatrixAdjacency),
    "empty": (lambda seed: random_view(N, 0, seed), MatrixAdjacency),
    "few twins": (lambda seed: twins(seed, 3), TwinAdjacency),
    "many twins": (lambda seed: twins(seed, 25), TwinAdjacency),
    "large entities": (lambda seed: entities(seed, 12, 0.12), EntityAdjacency),
    "small entities": (lambda seed: entities(seed, 400, 0.005), MatrixAdjacency),
}


def dense(view):
    matrix = (view.incidence @ view.incidence.T if isinstance(view, SharedEntity) else view).toarray()
    return torch.tensor(matrix).fill_diagonal_(0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", FORMS)
def test_operator_equals_the_dense_product_forward_and_backward(form, seed):
    build, expected_type = FORMS[form]
    view = build(seed)
    operator, a = as_operator(view), dense(view)
    assert type(operator) is expected_type
    scale = (a.sum(1) + 1).rsqrt()
    torch.manual_seed(seed)
    h, upstream = torch.randn(N, 5, requires_grad=True), torch.randn(N, 5)
    for product, matrix in [
        (operator.__matmul__, a),
        (operator.normalised, scale[:, None] * (a + torch.eye(N)) * scale),
        (operator.neighbour_mean, a / a.sum(1, keepdim=True).clamp_min(1e-30)),
    ]:
        torch.testing.assert_close(product(h), matrix @ h, atol=1e-4, rtol=1e-4)
        (gradient,) = torch.autograd.grad(product(h), h, upstream)
        torch.testing.assert_close(gradient, matrix.T @ upstream, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(operator.degrees, a.sum(1))
    torch.testing.assert_close(operator.squared_row_sums(), a.square().sum(1))


def test_near_twins_are_kept_apart():
    clique = np.ones((N, N))
    clique[0, 1] = clique[1, 0] = 1 + 1e-6
    classes, _ = collapse_twins(as_view("clique", clique))
    assert len({classes[0], classes[1], classes[2]}) == 3


def test_an_entity_shared_by_very_many_nodes_is_never_expanded():
    n_nodes = 200_000
    view = SharedEntity(from_pairs(np.arange(n_nodes), np.arange(n_nodes) % 2))
    operator = as_operator(view)
    assert (operator.degrees == n_nodes / 2 - 1).all()
    assert torch.equal(operator.squared_row_sums(), operator.degrees)
    sampled = edges.listed_edges(view).tocoo()
    assert n_nodes < sampled.nnz <= 2 * edges.SAMPLED_PARTNERS * n_nodes
    assert (sampled.row % 2 == sampled.col % 2).all()


def test_listed_edges_of_a_small_entity_view_are_exact():
    view = entities(0, 12, 0.12)
    assert (edges.listed_edges(view).toarray() == (dense(view) > 0).numpy()).all()


def test_a_snowball_keeps_more_edges_than_a_random_sample():
    torch.manual_seed(0)
    view = random_view(2000, 0.003)
    nodes = snowball([as_operator(view)], 200)
    assert len(set(nodes)) == 200
    assert induced(view, nodes).nnz > 2 * induced(view, np.arange(200)).nnz
