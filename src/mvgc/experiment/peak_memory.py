"""The peak memory of one job. The system's own figure covers the whole process, earlier jobs included."""

import ctypes
import gc
import threading
from contextlib import suppress
from typing import Self

import psutil

SAMPLE_SECONDS = 0.01


class PeakMemory:
    """Samples the resident memory for as long as its `with` block lasts."""

    def __enter__(self) -> Self:
        _release_unused_memory()
        self._process, self._peak, self._done = psutil.Process(), 0, threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def megabytes(self) -> float:
        self._peak = max(self._process.memory_info().rss, self._peak)
        return round(self._peak / 1e6, 1)

    def _sample(self) -> None:
        while not self._done.wait(SAMPLE_SECONDS):
            self.megabytes()


def _release_unused_memory() -> None:
    gc.collect()
    # glibc keeps freed memory until it is asked; other systems have no such call.
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
