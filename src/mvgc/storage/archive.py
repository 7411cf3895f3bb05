"""Nested containers with arrays and tensors in them, as an .npz file: one JSON document, and the arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mvgc.errors import InputError

# The keys that stand for an array in the document. No column or view has such a name.
ARRAY, TENSOR, OBJECTS = "\0array", "\0tensor", "\0objects"


def write_archive(path: Path, content: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray | torch.Tensor):
            raise InputError(f"A model holds numbers, text, lists and arrays, and cannot hold {value!r}.")
        if isinstance(value, torch.Tensor):
            kind, value = (
                TENSOR,
                (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True),
            )
        elif value.dtype == object:  # ids
            return {OBJECTS: [x if isinstance(x, str | int | float) else str(x) for x in value.tolist()]}
        else:
            kind = ARRAY
        arrays[str(len(arrays))] = value
        return {kind: str(len(arrays) - 1)}

    document = json.dumps(content, default=set_aside).encode()
    with path.open("wb") as file:
        np.savez(file, content=np.frombuffer(document, np.uint8), **arrays)


def read_archive(path: Path) -> dict[str, Any]:
    """Every array is checked against its checksum."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        readers = {
            ARRAY: arrays.__getitem__,
            TENSOR: lambda name: torch.from_numpy(arrays[name]),
            OBJECTS: lambda values: np.array(values, dtype=object),
        }

        def put_back(mapping: dict[str, Any]) -> Any:
            (key, value), *others = mapping.items() or [("", None)]
            return readers[key](value) if key in readers and not others else mapping

        return json.loads(arrays["content"].tobytes(), object_hook=put_back)
