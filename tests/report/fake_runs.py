"""Run folders with made-up scores, written without training anything."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd

N_CLUSTERS = 3
SUPERVISED = ("acc", "nmi", "ari", "f1")


def scores(value):
    return dict.fromkeys(SUPERVISED, value)


def write_run(
    folder,
    method="ccarl",
    dataset="acm",
    seed=0,
    score=0.8,
    *,
    settings=None,
    data=None,
    perturb=None,
    labelled=True,
    clusters=None,
    ids=None,
    n_nodes=30,
    epochs=5,
    **changes,
):
    """A finished run. `settings`, `data` and `perturb` go into its config, and `changes` into its result."""
    folder, settings = Path(folder), settings or {}
    folder.mkdir(parents=True)
    random = np.random.default_rng(seed)
    if clusters is None:
        n_nodes = n_nodes if ids is None else len(ids)
        clusters = (np.arange(n_nodes) + (random.random(n_nodes) < 0.1)) % N_CLUSTERS
    n_nodes = len(clusters)
    nodes = range(n_nodes) if ids is None else ids
    confidence = random.random(n_nodes).round(4)
    table = pd.DataFrame({"node": nodes, "cluster": clusters, "confidence": confidence})
    table.to_csv(folder / "assignments.csv", index=False)
    embedding = 4 * np.eye(8)[np.asarray(clusters) % 8] + random.normal(size=(n_nodes, 8))
    np.save(folder / "embedding.npy", embedding.astype(np.float32))
    steps = np.arange(1, epochs + 1)
    losses = {"loss/transport": 2 / steps**0.5 + 0.1 * random.random(epochs), "loss/self_training": 1 / steps}
    pd.DataFrame({"epoch": steps} | losses).to_csv(folder / "history.csv", index=False)
    config = {
        "method": {"name": method, "alpha": 0.3, "epsilon": 0.05} | settings,
        "dataset": {"name": dataset, "views": None} | (data or {}),
        "perturb": {"drop_edges": 0.0} | (perturb or {}),
        "n_clusters": None,
    }
    label_free = {"silhouette": 0.3, "modularity": score / 2, "conductance": 0.4}
    result = {
        "format_version": 1,
        "method": method,
        "dataset": dataset,
        "seed": seed,
        "preset": None,
        "variant": ",".join(f"{key}={value}" for key, value in settings.items()) or "default",
        "data_fingerprint": f"digest-of-{dataset}",
        "config": config,
        "selected_with_labels": False,
        "n_nodes": n_nodes,
        "n_clusters": N_CLUSTERS,
        "epochs": epochs,
        "n_clusters_evidence": None,
        "metrics": (scores(score) if labelled else {}) | label_free,
        "initial": None,
        "oracle": None,
        "view_weights": None,
        "profile": [],
        "fit_seconds": 1.0 + seed,
        "peak_memory_mb": 400.0,
        "versions": {},
    }
    (folder / "result.json").write_text(json.dumps(result | changes))
    return folder


def write_sweep(folder, n_runs, n_nodes=3000, epochs=100):
    """`n_runs` runs of a sweep over seeds, methods, datasets, alpha and epsilon, in that order."""
    random = np.random.default_rng(0)
    epsilons = (round(0.01 * 2**step, 2) for step in itertools.count())
    jobs = (
        (epsilon, *job)
        for epsilon in epsilons
        for job in itertools.product(
            (0.1, 0.3, 0.5, 0.7, 0.9), ("acm", "imdb", "yelp"), ("ccarl", "ngce", "bmgc"), range(5)
        )
    )
    for number, (epsilon, alpha, dataset, method, seed) in enumerate(itertools.islice(jobs, n_runs)):
        score = 0.6 + 0.03 * len(method + dataset) - (alpha - 0.4) ** 2 / 3 + random.normal(0, 0.01)
        settings = {"alpha": alpha, "epsilon": epsilon}
        write_run(
            Path(folder, str(number)),
            method,
            dataset,
            seed,
            score,
            settings=settings,
            n_nodes=n_nodes,
            epochs=epochs,
        )
    return Path(folder)
