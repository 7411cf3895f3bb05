"""A learning-rate schedule for any method, whatever its optimiser."""

from collections.abc import Callable

from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.utilities.types import LRSchedulerConfig
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from mvgc.errors import InputError


class Schedule(Callback):
    """Steps once an epoch. `ReduceLROnPlateau` follows the total loss."""

    def __init__(self, scheduler: Callable[[Optimizer], LRScheduler]) -> None:
        self.scheduler = scheduler

    def on_fit_start(self, trainer: Trainer, method: LightningModule) -> None:
        for optimiser in trainer.optimizers:
            try:
                scheduler = self.scheduler(optimiser)
            except (TypeError, ValueError) as error:
                raise InputError(f"trainer.scheduler does not work: {error}") from None
            on_plateau = isinstance(scheduler, ReduceLROnPlateau)
            # By step, since by epoch a plateau's update would come after the epoch's checkpoint.
            config = LRSchedulerConfig(
                scheduler, interval="step", reduce_on_plateau=on_plateau, monitor="loss/total"
            )
            trainer.lr_scheduler_configs.append(config)
