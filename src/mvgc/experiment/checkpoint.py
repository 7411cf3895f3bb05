"""Checkpoints: periodic, on a signal, and at the end of training."""

import time
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer

from mvgc.errors import InputError, require
from mvgc.experiment.interruption import Interruption, handled_by
from mvgc.storage.layout import FORMAT_VERSION, atomic, require_readable
from mvgc.training.history import EndOfEpoch, is_last_epoch

PARTS = {"state_dict", "optimizer_states", "loops", "history", "progress"}


class Checkpointer(EndOfEpoch):
    """Saves between epochs only, which is what makes a resumed run exact."""

    def __init__(self, path: Path, seconds: float, interruption: Interruption) -> None:
        self.path, self.seconds, self.interruption = path, seconds, interruption
        self._signals = ExitStack()
        # That of the release which began the run.
        self.format_version = FORMAT_VERSION

    def saved_epochs(self) -> int:
        """How many epochs the checkpoint has behind it; 0 if there is none."""
        if not self.path.exists():
            return 0
        try:
            # torch writes a checksum for each tensor, but does not check it.
            with zipfile.ZipFile(self.path) as archive:
                for part in archive.namelist():
                    archive.read(part)
            saved = torch.load(self.path, map_location="cpu", weights_only=True, mmap=True)
            require(saved.keys() >= PARTS, "A part is missing.")
            self.format_version, epochs = saved.get("format_version", 1), saved["epoch"] + 1
        except Exception:
            raise InputError(
                f"{self.path} is damaged, or holds more than weights. Delete it to start the run again."
            ) from None
        require_readable(self.path, {"format_version": self.format_version})
        return epochs

    def on_save_checkpoint(
        self, trainer: Trainer, method: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["format_version"] = self.format_version

    def on_train_start(self, trainer: Trainer, method: LightningModule) -> None:
        self._saved_at = time.monotonic()
        self.interruption.deferred = True
        # Lightning's own handler would end the process with status 0.
        self._signals.enter_context(handled_by(self.interruption))

    def on_train_epoch_end(self, trainer: Trainer, method: LightningModule) -> None:
        stopping = self.interruption.received
        if is_last_epoch(trainer) or stopping or time.monotonic() - self._saved_at >= self.seconds:
            with atomic(self.path) as partial:
                trainer.save_checkpoint(partial, weights_only=False)
            self._saved_at = time.monotonic()
            self.interruption.check()

    def on_train_end(self, trainer: Trainer, method: LightningModule) -> None:
        self._signals.close()
        self.interruption.deferred = False
        self.interruption.check()

    def on_exception(self, trainer: Trainer, method: LightningModule, exception: BaseException) -> None:
        self._signals.close()
