import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from mvgc.ops import kmeans as module
from mvgc.ops.kmeans import explained_variance, kmeans


def blobs(n_rows, k, spread, seed=0):
    torch.manual_seed(seed)
    truth = torch.randint(k, (n_rows,))
    return torch.randn(k, 8)[truth] + spread * torch.randn(n_rows, 8), truth


@pytest.mark.parametrize("seed", range(4))
def test_inertia_is_as_low_as_scikit_learns(seed):
    x, _ = blobs(600, 7, 0.8, seed)
    labels, centres = kmeans(x, 7)
    assert (x - centres[labels]).square().sum() <= 1.01 * KMeans(7, n_init=10, random_state=0).fit(x).inertia_
    assert torch.equal(labels, torch.cdist(x, centres).argmin(1))


def test_far_from_the_origin():
    x, truth = blobs(300, 3, 0.1)
    assert adjusted_rand_score(truth, kmeans(x + 1e4, 3).labels) == 1


def test_searching_a_sample_still_fits_every_row(monkeypatch):
    monkeypatch.setattr(module, "SEARCH_ROWS", 300)
    x, truth = blobs(3000, 3, 0.1)
    labels, centres = kmeans(x, 3)
    assert adjusted_rand_score(truth, labels) == 1
    torch.testing.assert_close(centres[0], x[labels == 0].mean(0))


def test_fewer_distinct_rows_than_clusters():
    torch.manual_seed(0)
    labels, centres = kmeans(torch.eye(2).repeat(10, 1), 4)
    assert centres.isfinite().all()
    assert len(labels.unique()) == 2


def test_explained_variance_matches_its_definition():
    x = torch.tensor([[0.0], [1.0], [4.0], [10.0]])
    labels = torch.tensor([0, 0, 0, 1])
    assert explained_variance(x, labels, 2) == pytest.approx(1 - (26 / 3) / 60.75)
