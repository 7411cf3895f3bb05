from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import torch

from mvgc import from_networkx, from_pyg
from mvgc.errors import InputError


def test_networkx_keeps_nodes_and_weights_and_uses_no_attribute_unasked():
    karate = nx.karate_club_graph()
    graph = from_networkx(karate, label="club")
    assert np.array_equal(graph.views["edges"].toarray(), nx.to_numpy_array(karate))
    assert graph.features is None
    assert np.bincount(graph.labels).tolist() == [17, 17]


def test_several_networkx_graphs_are_lined_up_by_node():
    grid, other = nx.grid_2d_graph(2, 2), nx.DiGraph([((1, 1), (0, 0))])
    other.add_node("alone")
    graph = from_networkx({"grid": grid, "other": other, "none": nx.Graph()})
    assert graph.node_ids.tolist() == [*grid, "alone"]
    assert dict(graph.views["other"].todok()) == {(0, 3): 1, (3, 0): 1}


def test_networkx_attributes_give_views_and_features():
    source = nx.MultiGraph()
    source.add_nodes_from(
        [("a", {"v": [1.5, 2], "plan": "x"}), ("b", {"v": np.array([4, 3]), "plan": "x"}), "c"]
    )
    source.add_edges_from([("a", "b", {"kind": "call"})] * 2 + [("b", "c", {"kind": "mail", "weight": 5})])
    graph = from_networkx(source, ["v", "plan"], view="kind")
    assert (graph.views["call"][0, 1], graph.views["mail"][1, 2], graph.views["mail"][0, 1]) == (2, 5, 0)
    assert graph.feature_names == ["v 0", "v 1", "plan = x"]
    with pytest.raises(InputError, match="Unknown node attribute 'age'"):
        from_networkx(source, ["age"])


class HeteroData(dict):
    """The little of PyTorch Geometric's class that the converter reads."""

    node_types = property(lambda self: [key for key in self if isinstance(key, str)])
    edge_types = property(lambda self: [key for key in self if isinstance(key, tuple)])


def test_pyg_data():
    data = SimpleNamespace(
        num_nodes=4,
        x=torch.eye(4, requires_grad=True),
        y=torch.tensor([[0], [0], [1], [1]]),
        edge_index=torch.tensor([[0, 1, 1], [1, 0, 2]]),
        edge_weight=torch.tensor([2.0, 2, 3]),
        edge_type=torch.tensor([0, 0, 4]),
    )
    graph = from_pyg(data)
    assert dict(graph.views["type0"].todok()) == {(0, 1): 2, (1, 0): 2}
    assert dict(graph.views["type4"].todok()) == {(1, 2): 3, (2, 1): 3}
    assert np.array_equal(graph.features, np.eye(4)) and graph.labels.tolist() == [0, 0, 1, 1]
    data.num_nodes = 2
    with pytest.raises(InputError, match="beyond num_nodes"):
        from_pyg(data)


def test_pyg_hetero_data():
    writes = torch.tensor([[0, 1], [2, 0]])
    data = HeteroData(
        {
            "paper": SimpleNamespace(num_nodes=3),
            "author": SimpleNamespace(num_nodes=2),
            ("paper", "cites", "paper"): SimpleNamespace(edge_index=torch.tensor([[0], [1]])),
            ("author", "writes", "paper"): SimpleNamespace(edge_index=writes),
            ("paper", "rev_writes", "author"): SimpleNamespace(edge_index=writes.flip(0)),
        }
    )
    graph = from_pyg(data, "paper")
    assert list(graph.views) == ["paper-cites-paper", "author-writes-paper"]
    assert graph.views["author-writes-paper"].incidence.toarray().tolist() == [[0, 1], [0, 0], [1, 0]]
    with pytest.raises(InputError, match="paper, author"):
        from_pyg(data)
