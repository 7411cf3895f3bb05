"""The progress bar of a fit."""

from collections.abc import Iterator
from contextlib import contextmanager

from pytorch_lightning import Callback, LightningModule, Trainer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class ProgressBar(Callback):
    """Unlike Lightning's bars, it counts epochs, and stays alive before and after the training."""

    def __init__(self) -> None:
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Fitting", total=None)

    @contextmanager
    def shown(self, keep: bool) -> Iterator[None]:
        self._bar.live.transient = not keep
        self._bar.disable = not (keep or self._bar.console.is_terminal)
        with self._bar:
            yield
            self._bar.update(self._task, total=1, completed=1)

    def on_train_epoch_end(self, trainer: Trainer, method: LightningModule) -> None:
        done, total = trainer.current_epoch + 1, trainer.max_epochs or 0
        # The last step is the final clustering.
        self._bar.update(self._task, description=f"Epoch {done}/{total}", completed=done, total=total + 1)
