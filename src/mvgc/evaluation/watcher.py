"""The one callback that sees labels. It watches the training, and cannot change it."""

import time
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer

from mvgc.data.batch import GraphBatch
from mvgc.evaluation.supervised import supervised_scores
from mvgc.methods.base import Method
from mvgc.training.history import EndOfEpoch, History, is_last_epoch

WATCHED = ("acc", "nmi", "ari", "f1")
SNAPSHOT_NODES = 1000


class Watcher(EndOfEpoch):
    """Every `interval` epochs, cluster the current model and score it, on a random stream of its own.

    With `snapshots` it also keeps the embedding of a fixed sample of nodes, `snapshot_nodes`.
    """

    def __init__(
        self,
        history: History,
        labels: np.ndarray | None,
        interval: int,
        snapshots: bool,
        seed: int,
    ):
        self.history, self.labels, self.interval, self.seed = history, labels, interval, seed
        self.keeps_snapshots = snapshots
        self.snapshots: dict[int, torch.Tensor] = {}
        self.snapshot_nodes = torch.empty(0, dtype=torch.long)
        self.seconds = 0.0

    def look(self, method: Method, batch: GraphBatch, epoch: int) -> None:
        if not self.interval or (self.labels is None and not self.keeps_snapshots):
            return
        started, was_training = time.perf_counter(), method.training
        with method.seeded(self.seed, batch.device), torch.no_grad():
            embedding = method.eval().embed(batch)
            if self.labels is not None and embedding.isfinite().all():
                scores = supervised_scores(self.labels, method.partition(embedding).labels.cpu().numpy())
                self.history.add(epoch, {f"watch/{name}": scores[name] for name in WATCHED})
        if self.keeps_snapshots:
            order = torch.randperm(batch.n_nodes, generator=torch.Generator().manual_seed(0))
            self.snapshot_nodes = order[:SNAPSHOT_NODES].sort().values
            self.snapshots[epoch] = embedding[self.snapshot_nodes].cpu()
        method.train(was_training)
        self.seconds += time.perf_counter() - started

    def on_train_epoch_end(self, trainer: Trainer, method: LightningModule) -> None:
        assert isinstance(method, Method)
        epoch = trainer.current_epoch + 1
        if self.interval and (epoch % self.interval == 0 or is_last_epoch(trainer)):
            self.look(method, trainer.train_dataloader.dataset[0], epoch)  # type: ignore[union-attr]

    def stacked_snapshots(self) -> dict[str, np.ndarray] | None:
        if not self.snapshots:
            return None
        return {
            "nodes": self.snapshot_nodes.numpy(),
            "epochs": np.array(list(self.snapshots)),
            "embeddings": torch.stack(list(self.snapshots.values())).numpy(),
        }

    def state_dict(self) -> dict[str, Any]:
        return {"snapshots": self.snapshots}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.snapshots = state["snapshots"]


def watched_scores(rows: list[dict[str, float]]) -> list[dict[str, float]]:
    """The epoch and the scores of each row that the watcher scored."""
    scored = [row for row in rows if "watch/acc" in row]
    return [{"epoch": row["epoch"]} | {name: row[f"watch/{name}"] for name in WATCHED} for row in scored]
