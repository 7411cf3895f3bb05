"""The `trainer` section of a config as Lightning's objects. Their files go into the run folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pytorch_lightning import Callback
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.profilers import AdvancedProfiler, Profiler, PyTorchProfiler, SimpleProfiler

from mvgc.errors import InputError, require, require_choice
from mvgc.training.schedule import Schedule

PROFILERS: dict[str, Callable[[], Profiler]] = {
    "simple": SimpleProfiler,
    "advanced": AdvancedProfiler,
    # Its usual schedule waits for a few training steps, which some methods never take.
    "pytorch": partial(PyTorchProfiler, schedule=None),
}
# The run acts on these itself.
OURS = ("max_epochs", "checkpoint_seconds", "enable_progress_bar", "callbacks", "scheduler")


def trainer_options(section: dict[str, Any], folder: Path) -> tuple[list[Callback], dict[str, Any]]:
    """The user's callbacks, and the trainer's other arguments."""
    require("logger" not in section, "trainer.logger is not a setting. Choose one with logger=NAME.")
    options = {key: _built(key, value) for key, value in section.items() if key not in OURS}
    if isinstance(name := options.get("profiler"), str):
        require_choice("profiler", name, PROFILERS)
        options["profiler"] = PROFILERS[name]()
    if isinstance(profiler := options.get("profiler"), Profiler):
        profiler.dirpath, profiler.filename = profiler.dirpath or folder, profiler.filename or "profile"
    callbacks = _callbacks(section.get("callbacks"), folder)
    if scheduler := section.get("scheduler"):
        require(
            isinstance(scheduler, dict) and "_target_" in scheduler,
            "trainer.scheduler needs a _target_, such as torch.optim.lr_scheduler.CosineAnnealingLR.",
        )
        callbacks.append(Schedule(_built("scheduler", scheduler | {"_partial_": True})))
    return callbacks, {"default_root_dir": folder} | options


def _callbacks(config: Any, folder: Path) -> list[Callback]:
    """From a list, a mapping by name, or a single one."""
    built = _built("callbacks", config or [])
    listed = (
        list(built.values()) if isinstance(built, dict) else built if isinstance(built, list) else [built]
    )
    callbacks = [callback for callback in listed if callback is not None]
    for callback in callbacks:
        require(
            isinstance(callback, Callback),
            f"trainer.callbacks holds {callback!r}. Give each entry the _target_ of a Lightning callback.",
        )
        if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
            callback.dirpath = str(folder / "checkpoints")
    return callbacks


def _built(key: str, value: Any) -> Any:
    try:
        return instantiate(value, _convert_="all") if isinstance(value, dict | list) else value
    except InstantiationException as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"trainer.{key} does not work: {cause}") from None
