"""One finished run, read from its folder. docs/run-folder.md describes the files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvgc.errors import require
from mvgc.storage.layout import (
    ASSIGNMENT_COLUMNS,
    ASSIGNMENTS,
    EMBEDDING,
    HISTORY,
    RESULT,
    SNAPSHOTS,
    read_result,
    reading,
)

_REQUIRED = {
    "method": str,
    "dataset": str,
    "seed": int,
    "data_fingerprint": str,
    "changes": dict,
    "config": dict,
    "metrics": dict,
    "n_nodes": int,
    "n_clusters": int,
}


@dataclass(frozen=True)
class Run:
    """A run's `result`. Its other files are read on request, and raise `InputError` if they cannot be."""

    folder: Path
    result: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        result = read_result(folder)
        with reading(folder / RESULT):
            for key, kind in _REQUIRED.items():
                require(isinstance(result.get(key), kind), f"its {key} is missing or of the wrong type")
            # Fail here, on this one run, if a score is not a number.
            for scores in (result["metrics"], result.get("initial"), result.get("oracle")):
                np.array(list(dict(scores or {}).values()), dtype=float)
            np.array([result.get(key) for key in ("epochs", "fit_seconds", "peak_memory_mb")], dtype=float)
        return cls(folder, result)

    @property
    def identity(self) -> str:
        """Equal for runs that differ in nothing but the seed."""
        keys = ("method", "dataset", "preset", "selected_with_labels", "data_fingerprint", "config")
        return json.dumps([self.result.get(key) for key in keys], sort_keys=True)

    def assignments(self) -> pd.DataFrame:
        """The `node`, `cluster` and `confidence` of every node. Ids are text, exactly as written."""
        types = ASSIGNMENT_COLUMNS
        with reading(self.folder / ASSIGNMENTS) as path:
            return self._per_node(pd.read_csv(path, usecols=list(types), dtype=types, na_filter=False))

    def clusters(self) -> np.ndarray:
        with reading(self.folder / ASSIGNMENTS) as path:
            return self._per_node(pd.read_csv(path, usecols=["cluster"], dtype=int))["cluster"].to_numpy()

    def embedding(self) -> np.ndarray:
        """Mapped, not loaded: a report looks at a few of its rows."""
        with reading(self.folder / EMBEDDING) as path:
            return self._per_node(np.load(path, mmap_mode="r"))

    def history(self) -> pd.DataFrame:
        """One row per epoch, indexed by it. Empty for a method that does not train."""
        if not self.result.get("epochs"):
            return pd.DataFrame()
        with reading(self.folder / HISTORY) as path:
            return pd.read_csv(path, dtype=float).set_index("epoch")

    def snapshots(self) -> dict[str, np.ndarray]:
        path = self.folder / SNAPSHOTS
        require(path.exists(), f"{self.folder} has no snapshots. Train with evaluation.snapshots=true.")
        with reading(path), np.load(path) as stored:
            return {name: stored[name] for name in ("nodes", "epochs", "embeddings")}

    def _per_node(self, rows: Any) -> Any:
        n_nodes = self.result["n_nodes"]
        require(len(rows) == n_nodes, f"it has {len(rows)} rows for {n_nodes} nodes")
        return rows
