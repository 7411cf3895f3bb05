"""The curves of a fit: one row per epoch, passed on to the trainer's loggers."""

from collections.abc import Mapping
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from mvgc.methods.base import ACCELERATOR_CHECK_INTERVAL, Method


class History(Callback):
    """Row `e` holds the losses of the e-th update and the scores after it. Row 0 is the untrained model."""

    def __init__(self) -> None:
        self.rows: list[dict[str, float]] = []
        self._pending: dict[int, dict[str, Tensor | float]] = {}

    def add(self, epoch: int, values: Mapping[str, Tensor | float]) -> None:
        self._pending.setdefault(epoch, {}).update(values)

    def flush(self, trainer: Trainer | None = None) -> None:
        for epoch, values in self._pending.items():
            row = {"epoch": epoch} | {name: float(value) for name, value in values.items()}
            self.rows.append(row)
            for logger in trainer.loggers if trainer else []:
                logger.log_metrics(row, step=epoch)
        self._pending.clear()

    def on_train_epoch_end(self, trainer: Trainer, method: LightningModule) -> None:
        assert isinstance(method, Method)
        self.add(trainer.current_epoch + 1, method.readings)
        if method.device.type == "cpu" or len(self._pending) >= ACCELERATOR_CHECK_INTERVAL:
            self.flush(trainer)

    def on_train_end(self, trainer: Trainer, method: LightningModule) -> None:
        self.flush(trainer)

    def on_save_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self.flush(trainer)
        checkpoint["history"] = self.rows

    def on_load_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self.rows, self._pending = checkpoint["history"], {}
