"""Methods and datasets, built from their YAML files. Those files are the one place that holds defaults."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.utils import get_object
from omegaconf import OmegaConf

from mvgc.errors import InputError, require_choice

if TYPE_CHECKING:
    from mvgc.graph.multiview import MultiViewGraph
    from mvgc.methods.base import Method

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them at its root.
CONF_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF_DIR / group).glob("*.yaml"))


def settings(group: str, name: str | Path, changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The settings of a `method` or `dataset`, given by name or as a YAML file's path, with `changes` made."""
    path = Path(name)
    if not (path.suffix == ".yaml" and path.is_file()):
        require_choice(group, str(name), choices(group))
        path = CONF_DIR / group / f"{name}.yaml"
    own: Any = OmegaConf.to_container(OmegaConf.load(path), resolve=True)
    merged: dict[str, Any] = {}
    for parent in own.pop("defaults", []):
        merged |= {} if parent == "_self_" else settings(group, parent)
    merged |= own
    for key in changes or {}:
        require_choice(
            f"setting of {merged['name']}", key, [k for k in merged if k not in ("_target_", "name")]
        )
    return merged | dict(changes or {})


def build_method(config: Mapping[str, Any]) -> Method:
    return _call(config)


def build_graph(config: Mapping[str, Any]) -> MultiViewGraph:
    views = config.get("views")
    graph = _call({key: value for key, value in config.items() if key != "views"})
    return (
        graph if views is None else graph.select([views] if isinstance(views, str) else list(map(str, views)))
    )


def load_dataset(name: str | Path, **changes: Any) -> MultiViewGraph:
    """The graph that `dataset=name` gives on the command line, as in `load_dataset("acm", views=["PAP"])`."""
    return build_graph(settings("dataset", name, changes))


def _call(config: Mapping[str, Any]) -> Any:
    """Call `_target_` with the other keys. Hydra's `instantiate` would bury an `InputError` in its own."""
    try:
        target = get_object(config["_target_"])
    except ImportError as error:
        raise InputError(
            f"Could not import the _target_ {config['_target_']}: {error.__cause__ or error}"
        ) from None
    return target(**{key: value for key, value in config.items() if key not in ("_target_", "name")})
