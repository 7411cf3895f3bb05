import numpy as np
import torch
from sklearn.neighbors import NearestNeighbors

from mvgc.ops.matrix import unit_rows
from mvgc.ops.neighbours import approximate_neighbours, exact_neighbours, nearest_neighbours


def test_exact_search_agrees_with_scikit_learn():
    torch.manual_seed(0)
    x = torch.randn(2500, 6)
    expected = (
        NearestNeighbors(n_neighbors=5, metric="cosine").fit(x.double()).kneighbors(return_distance=False)
    )
    assert (np.sort(nearest_neighbours(x, 5)) == np.sort(expected)).mean() > 0.999


def test_ties_do_not_follow_row_order():
    torch.manual_seed(0)
    found = nearest_neighbours(torch.ones(1000, 3), 100)
    assert 0.3 < (found < 500).float().mean() < 0.7
    assert (found != torch.arange(1000)[:, None]).all()


def test_approximate_search_recalls_the_exact_neighbours():
    torch.manual_seed(0)
    x = unit_rows(torch.randn(10, 16)[torch.randint(10, (10_000,))] + 0.7 * torch.randn(10_000, 16))
    exact, approximate = exact_neighbours(x, 10), approximate_neighbours(x, 10)
    assert (exact[:, :, None] == approximate[:, None]).any(2).float().mean() > 0.95
    assert (approximate != torch.arange(len(x))[:, None]).all()
