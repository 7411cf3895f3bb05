"""Ways to call the command on a small graph, and to read what it wrote."""

import json
import struct
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from wandb.proto.wandb_internal_pb2 import Record

ROOT = Path(__file__).parents[2]
PLUGINS = Path(__file__).with_name("conf")
PATIENCE_SECONDS = 180


def with_defaults(arguments):
    """The toy method on a small graph with no logger, unless the arguments say otherwise."""
    if "--config-path" in arguments:
        return list(arguments)
    given = {argument.split("=")[0] for argument in arguments}
    given |= {"method"} if "multirun" in given else set()
    defaults = {"method": "toy", "dataset": "small", "logger": "none", "trainer.accelerator": "cpu"}
    return [*arguments, *(f"{key}={value}" for key, value in defaults.items() if key not in given)]


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def results(sweep):
    return [result(path.parent) for path in sorted(Path(sweep).glob("*/result.json"))]


def outcome(folder):
    """All that must not depend on whether a run was interrupted."""
    texts = [Path(folder, name).read_text() for name in ("assignments.csv", "history.csv")]
    return [*texts, np.load(Path(folder, "embedding.npy")).tobytes()]


def contents(folder):
    files = [path for path in Path(folder).iterdir() if path.is_file() and path.name != ".lock"]
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(process, status=0):
    output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == status, output
    return output


def offline_runs(folder):
    """What `wandb sync` would upload from a run folder: one entry per start of the run."""
    return [_read_run(path) for path in sorted(Path(folder).glob("wandb/offline-run-*/*.wandb"))]


def _read_run(path):
    records = [Record.FromString(payload) for payload in _payloads(path.read_bytes())]

    def of(kind):
        return [getattr(record, kind) for record in records if record.HasField(kind)]

    def values(items):
        return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}

    summary = values(item for record in of("summary") for item in record.update)
    files = [file.read_bytes() for file in path.with_name("files").rglob("*") if file.is_file()]
    return SimpleNamespace(
        info=of("run")[0],
        config=values(of("run")[0].config.update),
        history=[values(row.item) for row in of("history")],
        summary={key: value for key, value in summary.items() if not key.startswith("_")},
        exit_code=of("exit")[0].exit_code if of("exit") else None,
        everything=b"".join([path.read_bytes(), *files]),
    )


def _payloads(data):
    """A .wandb file is a LevelDB log: records in blocks of 32 KiB, after a 7-byte file header."""
    place, pending = 7, b""
    while place + 7 <= len(data):
        if (left := -place % 32768) in range(1, 7):
            place += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, place)
        pending += data[place + 7 : place + 7 + length]
        place += 7 + length
        if kind in (1, 4):  # a whole record, or the last part of one
            yield pending
            pending = b""
