"""Graph and method in, clustering out: the one fit path, behind both the command line and the estimator."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger

from mvgc.data.batch import Cache, GraphBatch
from mvgc.errors import DivergedError, require, require_counts
from mvgc.evaluation.label_free import label_free_scores
from mvgc.evaluation.supervised import supervised_scores
from mvgc.evaluation.watcher import Watcher
from mvgc.graph.multiview import MultiViewGraph
from mvgc.methods.base import Method
from mvgc.methods.selection.cluster_count import choose_n_clusters
from mvgc.model.clustering import Clustering
from mvgc.model.predictor import Predictor
from mvgc.ops.kmeans import Partition, confidence
from mvgc.ops.memory import require_memory
from mvgc.ops.randomness import seeded
from mvgc.training.history import History, HistoryLogger
from mvgc.training.resuming import Progress
from mvgc.training.trainer import new_trainer, prepare, quiet_lightning, train


def fit(
    graph: MultiViewGraph,
    method: Method,
    n_clusters: int | str,
    seed: int,
    *,
    watch_interval: int = 0,
    snapshots: bool = False,
    callbacks: Sequence[Callback] = (),
    logger: Logger | None = None,
    checkpoint: Path | None = None,
    cache: Cache | None = None,
    clock: Callable[[], float] = time.perf_counter,
    **trainer_options: Any,
) -> Clustering:
    """Fit a new `method` to `graph`, quietly, leaving the global random state as it was.

    Args:
        n_clusters: A number, or "auto" to choose one without labels.
        watch_interval: Score the model against the graph's labels every so many epochs; 0 for never.
        checkpoint: Continue from this checkpoint of the same fit.
        cache: Preprocessing that other fits of this graph have done.
        clock: Times the fit. A cache brings its own, on which the work it saves still counts.
        trainer_options: Passed to Lightning's `Trainer`, such as `accelerator`.
    """
    require_counts(0, seed=seed, watch_interval=watch_interval)
    _require_something_to_cluster(graph)
    history = History(logger)
    watcher = Watcher(history, graph.labels, watch_interval, snapshots, seed)
    progress = Progress(lambda: clock() - watcher.seconds)
    with quiet_lightning():
        options = {"logger": HistoryLogger(history)} | trainer_options
        trainer = new_trainer(method.epochs, [watcher, history, progress, *callbacks], options)
        device = trainer.strategy.root_device
        batch = GraphBatch(graph.with_neighbours(), cache).to(device)
        method.n_clusters, evidence = _settle_n_clusters(n_clusters, batch, seed)
        require_memory(*method.memory_needed(batch), device)
        with method.seeded(seed, device):
            prepare(trainer, method, batch)
            history.take_readings(method)
            if method.epochs:
                watcher.look(method, batch, epoch=0)
                train(trainer, method, batch, checkpoint)
            history.flush()
    # The watcher's stream again, so that the last point of its curve is the final score.
    with method.seeded(seed, device), torch.no_grad():
        method.to(device).eval().finish(batch)
        embedding = method.embed(batch)
        if not embedding.isfinite().all():
            raise DivergedError(
                f"The embedding is not finite after epoch {method.epochs}. Try a lower method.lr."
            )
        partition = _numbered_by_size(method.partition(embedding))
        certainty = confidence(embedding, partition)
        view_weights = _shares(batch.view_names, method.view_weights(batch))
        predictor = Predictor.of(method, batch, partition, certainty)
    seconds = progress.seconds()
    labels = partition.labels.cpu().numpy()
    metrics = {} if graph.labels is None else supervised_scores(graph.labels, labels)
    return Clustering(
        method=method,
        predictor=predictor,
        seed=seed,
        labels=labels,
        confidence=certainty.cpu().numpy(),
        embedding=embedding.float().cpu().numpy(),
        n_clusters=method.n_clusters,
        n_clusters_evidence=evidence,
        view_weights=view_weights,
        metrics=metrics | label_free_scores(batch, embedding, partition.labels),
        history=history.rows,
        snapshots=watcher.stacked_snapshots(),
        seconds=seconds,
    )


def _require_something_to_cluster(graph: MultiViewGraph) -> None:
    require(graph.n_nodes >= 2, "Clustering needs at least 2 nodes, and this graph has one sample.")
    require(graph.views or graph.blocks, f"No column of the table is of use: {graph.column_roles}.")


def _settle_n_clusters(
    asked: int | str, batch: GraphBatch, seed: int
) -> tuple[int, list[dict[str, float]] | None]:
    if asked == "auto":
        with seeded(seed, batch.device), torch.no_grad():
            return choose_n_clusters(batch)
    require_counts(2, n_clusters=asked)
    require(
        int(asked) <= batch.n_nodes,
        f"n_clusters={asked} is more than the graph's {batch.n_nodes} nodes. Ask for fewer clusters.",
    )
    return int(asked), None


def _numbered_by_size(partition: Partition) -> Partition:
    """From the largest cluster down. An empty one loses its centre, so that no later node can land in it."""
    sizes = torch.bincount(partition.labels)
    order = sizes.argsort(descending=True, stable=True)
    return Partition(
        order.argsort()[partition.labels], partition.centres[order[: int(sizes.count_nonzero())]]
    )


def _shares(names: list[str], weights: torch.Tensor | None) -> dict[str, float] | None:
    if weights is None or not weights.sum() > 0:
        return None
    weights = weights.cpu().double()
    return dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
