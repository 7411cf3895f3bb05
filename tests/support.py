"""Small graphs and quick fits, shared by the tests of the library."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import torch

from mvgc import load_dataset
from mvgc.catalogue import build_method, config_of
from mvgc.data.batch import GraphBatch
from mvgc.fit import fit

needs_real_data = pytest.mark.skipif(not os.environ.get("MVGC_DATA_DIR"), reason="MVGC_DATA_DIR is not set")


def planted(**changes):
    return load_dataset("synthetic", **{"nodes": 300, "clusters": 3, "seed": 100} | changes)


def random_view(n_nodes, density, seed=0, weighted=True):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.5, 2, (n_nodes, n_nodes)) if weighted else 1
    upper = np.triu((rng.random((n_nodes, n_nodes)) < density) * weights, 1)
    return sp.csr_array(upper + upper.T, dtype=np.float32)


def method(name, **changes):
    return build_method(config_of("method", name, changes))


def shortened(name, epochs):
    """The method with at most this many epochs, and its stages shortened in proportion."""
    config = config_of("method", name)
    share = min(1, epochs / max(1, config.get("epochs", 0)))
    timed = [key for key in config if key.endswith(("epochs", "_from", "_interval")) and config[key]]
    return build_method(config | {key: max(1, round(config[key] * share)) for key in timed})


def quick_fit(name, graph, seed=100, watch_interval=0, **changes):
    return fit(
        graph,
        method(name, **changes),
        graph.n_clusters,
        seed,
        watch_interval=watch_interval,
        accelerator="cpu",
    )


def prepared(name, graph, **changes):
    """A method that is ready for `training_step`, and its batch."""
    torch.manual_seed(100)
    model, batch = method(name, **changes), GraphBatch(graph)
    model.n_clusters = graph.n_clusters
    with torch.no_grad():
        model.eval().prepare(batch)
    return model.train(), batch


def at_epoch(model, epoch):
    """Make a method believe that it is at `epoch`, without a trainer."""
    model._trainer = SimpleNamespace(current_epoch=epoch)
    return model
