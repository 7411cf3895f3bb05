"""The curves of a fit: one row per epoch, passed on to the user's logger."""

from collections.abc import Mapping
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.loggers import Logger
from torch import Tensor

from mvgc.methods.base import ACCELERATOR_CHECK_INTERVAL, Method


class EndOfEpoch(Checkpoint):
    """A callback that comes after the method's hooks and after early stopping, as every `Checkpoint` does."""


def is_last_epoch(trainer: Trainer) -> bool:
    done = trainer.current_epoch + 1
    out_of_steps = 0 <= trainer.max_steps <= trainer.global_step
    return (
        done == trainer.max_epochs
        or out_of_steps
        or (trainer.should_stop and done >= (trainer.min_epochs or 0))
    )


class History(EndOfEpoch):
    """Row `e` holds the losses of the e-th update and the scores after it. Row 0 is the untrained model."""

    def __init__(self, logger: Logger | None) -> None:
        self.logger = logger
        self.rows: list[dict[str, float]] = []
        self.epoch = 0
        self._pending: dict[int, dict[str, Tensor | float]] = {}

    def add(self, epoch: int, values: Mapping[str, Tensor | float]) -> None:
        if values:
            self._pending.setdefault(epoch, {}).update(values)

    def take_readings(self, method: Method) -> None:
        self.add(self.epoch, method.readings)
        method.readings = {}

    def flush(self) -> None:
        for epoch, values in self._pending.items():
            row = {"epoch": epoch} | {name: float(value) for name, value in values.items()}
            self.rows.append(row)
            if self.logger is not None:
                self.logger.log_metrics(row, step=epoch)
        self._pending.clear()

    def on_train_start(self, trainer: Trainer, method: LightningModule) -> None:
        self.epoch = trainer.current_epoch + 1

    def on_train_batch_end(self, trainer: Trainer, method: LightningModule, *_: Any) -> None:
        assert isinstance(method, Method)
        # This is all that a callback can monitor, and the watcher's scores are not in it.
        trainer.callback_metrics.update(method.readings)

    def on_train_epoch_end(self, trainer: Trainer, method: LightningModule) -> None:
        assert isinstance(method, Method)
        self._pending.setdefault(self.epoch, {})
        self.take_readings(method)
        self.epoch += 1
        if method.device.type == "cpu" or len(self._pending) >= ACCELERATOR_CHECK_INTERVAL:
            self.flush()

    def on_save_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        if self.epoch not in self._pending:  # a user's callback may save before the epoch's row is whole
            self.flush()
        checkpoint["history"] = self.rows

    def on_load_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self.rows, self._pending = checkpoint["history"], {}


class HistoryLogger(Logger):
    """The trainer's logger. What callbacks log, such as the learning rate, joins the current epoch's row."""

    name, version = "", ""

    def __init__(self, history: History) -> None:
        super().__init__()
        self.history = history

    @property
    def experiment(self) -> Any:
        """That of the user's logger: W&B's run, or TensorBoard's writer."""
        return getattr(self.history.logger, "experiment", None)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.history.add(self.history.epoch, {name: x for name, x in metrics.items() if name != "epoch"})

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run's config has them."""
