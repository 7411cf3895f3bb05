import numpy as np
import pytest
import scipy.sparse as sp

from mvgc import MultiViewGraph, SharedEntity
from mvgc.errors import InputError
from mvgc.graph.perturbation import perturb
from mvgc.graph.views import stored_matrix


def random_graph(seed, density=0.1):
    rng = np.random.default_rng(seed)
    weights = (rng.random((60, 60)) < density) * rng.uniform(1, 2, (60, 60))
    views = {"edges": weights, "shops": SharedEntity(rng.random((60, 9)) < density), "empty": np.eye(60)}
    words = sp.csr_array(rng.random((60, 200)) < 0.05)
    return MultiViewGraph(views, {"numbers": rng.normal(size=(60, 40)), "words": words})


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("drop", "add"), [(0.3, 0), (0, 0.5), (1, 1), (0, 100)])
def test_exactly_the_asked_share_of_edges_changes(seed, drop, add):
    graph = random_graph(seed)
    fingerprint = graph.fingerprint()
    damaged = perturb(graph, drop, add, 0, seed)
    assert graph.fingerprint() == fingerprint
    for name, view in graph.views.items():
        before, after = stored_matrix(view).toarray(), stored_matrix(damaged.views[name]).toarray()
        places = np.ones(before.shape, dtype=bool)
        if name != "shops":
            assert np.array_equal(after, after.T) and not after.diagonal().any()
            places = np.triu(places, 1)
        before, after = before[places], after[places]
        edges = np.count_nonzero(before)
        assert ((before > 0) & (after == 0)).sum() == round(drop * edges)
        assert ((before == 0) & (after > 0)).sum() == min(round(add * edges), len(before) - edges)
        kept = (before > 0) & (after > 0)
        assert np.array_equal(before[kept], after[kept])


def test_feature_noise_moves_values_within_their_columns():
    graph = random_graph(0)
    before, after = graph.features, perturb(graph, 0, 0, 0.4, 0).features
    assert np.array_equal(np.sort(before["numbers"], 0), np.sort(after["numbers"], 0))
    assert (before["numbers"] != after["numbers"]).mean() == pytest.approx(0.4, abs=0.06)
    assert set(after["words"].data) == {1}
    assert (after["words"].sum(0) <= before["words"].sum(0)).all()
    assert (before["words"] * after["words"]).sum() / before["words"].sum() == pytest.approx(0.6, abs=0.08)


def test_the_seed_decides_the_damage():
    first, again, other = (perturb(random_graph(0), 0.2, 0.2, 0.2, seed).fingerprint() for seed in (0, 0, 1))
    assert first == again != other


def test_a_million_nodes_need_no_list_of_pairs():
    path = sp.eye_array(1_000_000, k=999_000)
    assert perturb(MultiViewGraph({"path": path}), 0, 1, 0, 0).views["path"].nnz == 4000


def test_noise_needs_features():
    with pytest.raises(InputError, match="no features"):
        perturb(MultiViewGraph({"edges": np.ones((3, 3))}), 0, 0, 0.5, 0)
