"""Stopwatches for calls and for whole commands."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

TRAIN = [sys.executable, "-m", "src.train"]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def seconds(call, repeats=3):
    """The median of `repeats` calls. A single call is timed cold, and several after one to warm up."""
    times = []
    for _ in range(repeats + (repeats > 1)):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times[-repeats:])


def command(*words, status=0):
    """The wall time and peak memory of a process, which must end with `status`. W&B stays offline."""
    environment = os.environ | {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, words)), stdout=output, stderr=output, env=environment)
        _, ending, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(ending)
        output.seek(0)
        if process.returncode != status:
            raise RuntimeError(f"{words} ended with {process.returncode}:\n{output.read()}")
    return Cost(elapsed, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def duration(value):
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
