"""Graph and method in, clustering out: the one fit path, behind both the command line and the estimator."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment

from mvgc.data.batch import Cache, GraphBatch
from mvgc.data.datamodule import GraphDataModule
from mvgc.errors import DivergedError, InputError, require, require_counts
from mvgc.evaluation.history import History
from mvgc.evaluation.label_free import label_free_scores
from mvgc.evaluation.supervised import supervised_scores
from mvgc.evaluation.watcher import WATCHED, Watcher, watched_scores
from mvgc.graph.multiview import MultiViewGraph
from mvgc.methods.base import Method
from mvgc.methods.cluster_count import choose_n_clusters
from mvgc.ops.kmeans import confidence
from mvgc.ops.memory import require_memory
from mvgc.ops.randomness import random_state, seeded, set_random_state


@dataclass(frozen=True)
class Clustering:
    """The final model's result. Clusters are numbered from the largest down."""

    labels: np.ndarray
    confidence: np.ndarray
    embedding: np.ndarray
    n_clusters: int
    # If the number was chosen: one row per candidate, with its `n_clusters` and the evidence for it.
    n_clusters_evidence: list[dict[str, float]] | None
    view_weights: dict[str, float] | None
    metrics: dict[str, float]
    epochs: int
    history: list[dict[str, float]]
    # With snapshots: the sampled `nodes`, the `epochs`, and the `embeddings` (epochs, nodes, width).
    snapshots: dict[str, np.ndarray] | None
    # From the loaded graph to the assignments, without the time spent watching and scoring.
    seconds: float

    @property
    def initial(self) -> dict[str, float] | None:
        """The untrained model's scores, if it was watched."""
        return next((row for row in watched_scores(self.history) if row["epoch"] == 0), None)

    @property
    def oracle(self) -> dict[str, float] | None:
        """The scores of the watched epoch with the best ACC. Picking it takes the true labels."""
        if not self.epochs and "acc" in self.metrics:
            return {"epoch": 0} | {name: self.metrics[name] for name in WATCHED}
        return max(watched_scores(self.history), key=lambda row: row["acc"], default=None)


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
    history = History()
    watcher = Watcher(history, graph.labels, watch_interval, snapshots, seed)
    progress = _Progress(watcher, clock)
    with _quiet_lightning():
        trainer = _trainer(method, [watcher, history, progress, *callbacks], logger, trainer_options)
        device = trainer.strategy.root_device
        batch = GraphBatch(graph, cache).to(device)
        method.n_clusters, evidence = _settle_n_clusters(n_clusters, batch, seed)
        require_memory(*method.memory_needed(batch), device)
        with seeded(seed, device):
            with torch.no_grad():
                method.eval().prepare(batch)
            method.to(device)
            if method.epochs:
                watcher.look(method, batch, epoch=0)
                trainer.fit(method.train(), GraphDataModule(batch), ckpt_path=checkpoint, weights_only=True)
    # The watcher's stream again, so that the last point of its curve is the final score.
    with seeded(seed, device), torch.no_grad():
        embedding = method.to(device).eval().embed(batch)
        if not embedding.isfinite().all():
            raise DivergedError(
                f"The embedding is not finite after epoch {method.epochs}. Try a lower method.lr."
            )
        partition = method.partition(embedding)
        labels, certainty = _number_by_size(partition.labels), confidence(embedding, partition)
        view_weights = _shares(batch.view_names, method.view_weights(batch))
    seconds = progress.seconds()
    assigned = labels.cpu().numpy()
    metrics = {} if graph.labels is None else supervised_scores(graph.labels, assigned)
    return Clustering(
        labels=assigned,
        confidence=certainty.cpu().numpy(),
        embedding=embedding.cpu().numpy(),
        n_clusters=method.n_clusters,
        n_clusters_evidence=evidence,
        view_weights=view_weights,
        metrics=metrics | label_free_scores(batch, embedding, labels),
        epochs=int(history.rows[-1]["epoch"]) if history.rows else 0,
        history=history.rows,
        snapshots=watcher.stacked_snapshots(),
        seconds=seconds,
    )


class _Progress(Callback):
    """What Lightning's checkpoints lack for an exact resume: the random state, and the time spent so far."""

    def __init__(self, watcher: Watcher, clock: Callable[[], float]) -> None:
        self.watcher, self.clock = watcher, clock
        self.started = clock()
        self.restored: list[torch.Tensor] | None = None

    def seconds(self) -> float:
        return self.clock() - self.started - self.watcher.seconds

    def on_save_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["progress"] = {
            "random": random_state(trainer.strategy.root_device),
            "seconds": self.seconds(),
        }

    def on_load_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self.restored = checkpoint["progress"]["random"]
        self.started += self.seconds() - checkpoint["progress"]["seconds"]

    def on_train_start(self, trainer: Trainer, method: LightningModule) -> None:
        if self.restored:
            set_random_state(self.restored, method.device)


def _trainer(
    method: Method, callbacks: list[Callback], logger: Logger | None, options: dict[str, Any]
) -> Trainer:
    settings: dict[str, Any] = {
        "devices": 1,
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_model_summary": False,
        "enable_progress_bar": False,
        # One process on one device, even inside a Slurm job.
        "plugins": [LightningEnvironment()],
    }
    try:
        trainer = Trainer(
            max_epochs=method.epochs, callbacks=callbacks, logger=logger or False, **settings | options
        )
    except Exception as error:
        raise InputError(f"The trainer settings do not work here: {error}") from None
    require(trainer.world_size == 1, "A fit uses one device. Set trainer.devices=1, or name one as in [2].")
    return trainer


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        try:
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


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


def _number_by_size(labels: torch.Tensor) -> torch.Tensor:
    return torch.bincount(labels).argsort(descending=True, stable=True).argsort()[labels]


def _shares(names: list[str], weights: torch.Tensor | None) -> dict[str, float] | None:
    if weights is None or not weights.sum() > 0:
        return None
    weights = weights.cpu().double()
    return dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
