import numpy as np
import pytest

from mvgc import load_dataset
from mvgc.data.batch import GraphBatch
from mvgc.errors import InputError
from tests.support import planted, quick_fit


def test_the_graph_has_the_settings_asked_for():
    graph = planted(
        nodes=6000, imbalance=4.0, feature_noise=0.3, degree=[4, 12, 8], homophily=[0.9, 0.0, None]
    )
    sizes = np.bincount(graph.labels)
    assert sizes.max() / sizes.min() == pytest.approx(4, rel=0.01)
    assert graph.features[graph.labels == 0].std(0).mean() == pytest.approx(0.3, rel=0.02)
    chance = np.square(sizes / 6000).sum()
    for view, degree, homophily in zip(graph.views.values(), [4, 12, 8], [0.9, 0, chance], strict=True):
        rows, columns = view.tocoo().coords
        assert view.nnz / 6000 == pytest.approx(degree, rel=0.01)
        assert (graph.labels[rows] == graph.labels[columns]).mean() == pytest.approx(homophily, abs=0.015)


def test_the_default_graph_needs_its_views():
    graph = load_dataset("synthetic")
    assert quick_fit("ccarl", graph).metrics["nmi"] > quick_fit("kmeans", graph).metrics["nmi"] + 0.2


@pytest.mark.parametrize(
    "change", [{"degree": [5]}, {"homophily": [2, 0]}, {"clusters": 301}, {"nodes": 1.5}]
)
def test_impossible_settings_are_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        planted(**change)


def test_a_batch_holds_no_labels():
    graph = planted()
    assert not any(value is graph or value is graph.labels for value in vars(GraphBatch(graph)).values())
