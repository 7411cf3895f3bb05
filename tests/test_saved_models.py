import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch

from mvgc import GraphClusterer, MultiViewGraph, load_dataset, load_model
from mvgc.catalogue import CONF_DIR, choices
from mvgc.errors import InputError
from mvgc.methods import Method
from tests.support import planted, shortened

CUSTOMERS = CONF_DIR.parent / "examples" / "customers"


class Smoothing(Method):
    """Embeds any graph, with the hooks of docs/extending.md."""

    embeds_any_graph = True

    def prepare(self, batch):
        self.layout = {"width": batch.components(8).shape[1]}
        self.build(**self.layout)

    def build(self, width):
        self.linear = torch.nn.Linear(width, width)

    def embed(self, batch):
        return self.linear(batch.views[0].normalised(batch.components(8)))


def without_pickle(monkeypatch):
    for module, names in [(pickle, ("dump", "dumps", "load", "loads")), (torch, ("save", "load"))]:
        for name in names:
            monkeypatch.setattr(module, name, None)


@pytest.mark.parametrize("name", [*choices("method"), Smoothing])
def test_a_loaded_model_is_the_saved_one(name, tmp_path, monkeypatch):
    graph = load_dataset("files", path=CUSTOMERS)
    method = shortened(name, epochs=3) if isinstance(name, str) else name()
    model = GraphClusterer(method, 3).fit(graph.subgraph(graph.node_ids[:100]))
    without_pickle(monkeypatch)
    model.save(tmp_path / "my model")
    before = torch.get_rng_state()
    loaded = load_model(tmp_path / "my model")
    assert torch.equal(before, torch.get_rng_state())
    assert [path.name for path in tmp_path.iterdir()] == ["my model"]
    assert np.array_equal(loaded.predict(graph), model.predict(graph))
    for attribute in (key for key in vars(model) if key.endswith("_") and key != "model_"):
        np.testing.assert_equal(getattr(loaded, attribute), getattr(model, attribute))
    assert type(loaded.model_) is type(method) and loaded.model_.settings == method.settings
    torch.testing.assert_close(loaded.model_.state_dict(), model.model_.state_dict())


@pytest.mark.parametrize("features", [0, 8])
def test_a_model_trained_on_a_piece_or_without_features_loads_too(features, tmp_path):
    graph = planted(features=features)
    model = GraphClusterer("ngce", method_params={"epochs": 2, "training_nodes": 100}).fit(graph)
    model.save(tmp_path)
    assert (load_model(tmp_path).predict(graph) == model.labels_).mean() > 0.98


def test_ids_keep_their_kind(tmp_path):
    ids = [7, "7", "=1+1", "é\n", 2.5, *range(100, 125)]
    table = pd.DataFrame({"id": ids, "$array": np.sqrt(np.arange(30))})
    GraphClusterer("kmeans", 2).fit(MultiViewGraph(features=table)).save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert loaded.node_ids_.tolist() == ids
    assert np.array_equal(loaded.predict(table), loaded.labels_)


@pytest.fixture
def saved(tmp_path):
    GraphClusterer("ccarl", method_params={"epochs": 1}).fit(planted()).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_a_damaged_model_is_named(saved):
    whole = saved.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", b"text", whole[:middle], whole[:middle] + bytes(64) + whole[middle + 64 :]):
        saved.write_bytes(damaged)
        with pytest.raises(InputError, match=r"Could not read .*model\.npz"):
            load_model(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content.update(format_version=99), "Upgrade mvgc"),
        (lambda content: content["method"].update({"class": ["pathlib", "Path"]}), "not a method"),
        (lambda content: content["method"].update({"class": ["gone", "Mine"]}), "PYTHONPATH"),
    ],
)
def test_a_model_that_this_release_cannot_build_is_refused(saved, change, message):
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(saved).namelist())
    arrays = dict(np.load(saved, allow_pickle=False))
    content = json.loads(arrays["content"].tobytes())
    change(content)
    np.savez(saved, **arrays | {"content": np.frombuffer(json.dumps(content).encode(), np.uint8)})
    with pytest.raises(InputError, match=message):
        load_model(saved)
