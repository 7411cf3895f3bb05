"""Fast, label-free clustering of multi-view graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mvgc.experiment.catalogue import load_dataset
    from mvgc.graph.multiview import MultiViewGraph
    from mvgc.graph.views import SharedEntity

__all__ = ["MultiViewGraph", "SharedEntity", "load_dataset"]

# Imported on first use: torch takes seconds to load, and `--help` should not wait for it.
_HOMES = {
    "MultiViewGraph": "mvgc.graph.multiview",
    "SharedEntity": "mvgc.graph.views",
    "load_dataset": "mvgc.experiment.catalogue",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mvgc' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
