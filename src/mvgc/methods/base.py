"""What all methods share: the contract, the optimiser, and an account of each epoch."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.errors import DivergedError, require_between, require_counts
from mvgc.ops.kmeans import Partition, kmeans

# Reading a loss stalls a GPU, so there the losses are checked in batches.
ACCELERATOR_CHECK_INTERVAL = 10
BYTES_PER_NODE_AND_VIEW = 512


class Method(LightningModule):
    """A clustering method. It never sees labels, and draws all its randomness from torch's global stream.

    Implement `prepare` and `embed`. A method that trains also passes `epochs`, and returns
    `self.objective(...)` from `training_step`. Whatever changes during training must be a parameter or a
    buffer, so that a checkpoint holds it.
    """

    n_clusters: int

    def __init__(self, epochs: int = 0, lr: float = 0.0, weight_decay: float = 0.0) -> None:
        super().__init__()
        require_counts(0, epochs=epochs)
        require_between(0, math.inf, lr=lr, weight_decay=weight_decay)
        self.epochs, self.lr, self.weight_decay = epochs, lr, weight_decay
        self.readings: dict[str, Tensor] = {}
        self._unchecked: list[tuple[int, dict[str, Tensor]]] = []

    def prepare(self, batch: GraphBatch) -> None:
        """Build layers and do one-off work, on `batch.device`. Runs without gradients."""

    def embed(self, batch: GraphBatch) -> Tensor:
        """One row per node. Runs in evaluation mode, and must not change the method's state."""
        raise NotImplementedError

    def partition(self, embedding: Tensor) -> Partition:
        return kmeans(embedding, self.n_clusters)

    def view_weights(self, batch: GraphBatch) -> Tensor | None:
        """How much each view counts, in any non-negative unit; None if the method has no such notion."""
        return None

    def memory_needed(self, batch: GraphBatch) -> tuple[float, str]:
        """Roughly the bytes that a fit adds to the graph's, and what to change if they are too many."""
        return BYTES_PER_NODE_AND_VIEW * batch.n_nodes * len(batch.views), "Pick fewer dataset.views."

    def objective(self, **terms: Tensor) -> Tensor:
        """The sum of the named loss terms, each of which is logged and checked to be finite."""
        total = torch.stack(list(terms.values())).sum()
        losses = {name: value.detach() for name, value in (terms | {"total": total}).items()}
        self.readings |= {f"loss/{name}": value for name, value in losses.items()}
        self._unchecked.append((self.current_epoch + 1, losses))
        if total.is_cpu or len(self._unchecked) >= ACCELERATOR_CHECK_INTERVAL:
            self._check_losses()
        return total

    def record_views(self, batch: GraphBatch, name: str, values: Tensor) -> None:
        """Log one number per view for this epoch."""
        self.readings |= {
            f"{name}/{view}": x for view, x in zip(batch.view_names, values.detach(), strict=True)
        }

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=self.lr, weight_decay=self.weight_decay, fused=True)

    def on_train_epoch_start(self) -> None:
        self.readings = {}

    def on_train_end(self) -> None:
        self._check_losses()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._check_losses()

    def _check_losses(self) -> None:
        for epoch, losses in self._unchecked:
            for name, value in losses.items():
                if not math.isfinite(value):
                    raise DivergedError(
                        f"The {name} loss became {value.item()} at epoch {epoch}. Try a lower method.lr."
                    )
        self._unchecked.clear()
