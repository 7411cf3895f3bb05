"""Graphs and their preprocessing, computed once for all the jobs of one start of a sweep."""

import pickle
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from mvgc.experiment.plan import digest
from mvgc.storage.layout import atomic


def remembered(folder: Path | None, key: Any, compute: Callable[[], Any]) -> Any:
    """`compute()`, or a copy of what it gave the first job to ask for this `key`.

    `folder` is private to one start of a sweep, so all that is in it comes from the code now running.
    """
    if folder is None or not folder.is_dir():
        return compute()
    path = folder / f"{digest(key)}.pickle"
    with ExitStack() as stack:
        # A cache that is full, or was removed under a job that outlived its sweep, only costs time.
        with suppress(OSError):
            stack.enter_context(FileLock(path.with_suffix(".lock")))
            with path.open("rb") as file:
                return pickle.load(file)
        value = compute()
        with suppress(OSError, pickle.PicklingError), atomic(path) as partial, partial.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        return value


def source_state(dataset: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """The size and times of the files that a dataset's settings name, to two levels inside a folder."""
    # A delimiter such as "/" or "." is also the name of a folder.
    texts = [
        value
        for key, value in dataset.items()
        if isinstance(value, str) and key != "name" and (key == "path" or len(value) > 1)
    ]
    state: list[tuple[Any, ...]] = []
    for text in texts:
        with suppress(OSError, RuntimeError):
            path = Path(text).expanduser()
            files = sorted(file for file in (path, *path.glob("*"), *path.glob("*/*")) if file.is_file())
            for file in files:
                status = file.stat()
                state.append((file, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return state


class Preprocessing:
    """The `cache` of one fit, and a `clock` on which a cached step takes as long as it took to compute."""

    def __init__(self, folder: Path | None, graph_key: Any) -> None:
        self.folder, self.graph_key = folder, graph_key
        self._costs: dict[str, float] = {}
        self._seconds_inside = 0.0

    def __call__(self, key: str, compute: Callable[[], Any]) -> Any:
        def timed() -> tuple[Any, dict[str, float]]:
            paid, started = set(self._costs), self._time_outside()
            value = compute()
            steps_within = {step: cost for step, cost in self._costs.items() if step not in paid}
            return value, steps_within | {key: self._time_outside() - started}

        started = self._time_outside()
        value, costs = remembered(self.folder, (self.graph_key, key), timed)
        self._seconds_inside += self._time_outside() - started
        self._costs |= costs
        return value

    def clock(self) -> float:
        return self._time_outside() + sum(self._costs.values())

    def _time_outside(self) -> float:
        return time.perf_counter() - self._seconds_inside
