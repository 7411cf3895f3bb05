"""Methods and datasets, built from their YAML files. Those files are the one place that holds defaults."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.utils import get_object
from omegaconf import OmegaConf
from omegaconf.errors import InterpolationKeyError

from mvgc.errors import InputError, require_choice

if TYPE_CHECKING:
    from mvgc.graph.multiview import MultiViewGraph
    from mvgc.methods.base import Method

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them at its root.
CONF_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
SWEEP_DIR = CONF_DIR.with_name("multirun")


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF_DIR / group).glob("*.yaml"))


def settings(group: str, name: str | Path, changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The settings of a `method` or `dataset`, given by name or as a YAML file's path, with `changes`."""
    path = Path(name)
    if not (path.suffix == ".yaml" and path.is_file()):
        require_choice(group, str(name), choices(group))
        path = CONF_DIR / group / f"{name}.yaml"
    merged = read(path, group)
    for key in changes or {}:
        require_choice(
            f"setting of {merged['name']}", key, [k for k in merged if k not in ("_target_", "name")]
        )
    return merged | dict(changes or {})


def read(path: Path, group: str = "method") -> dict[str, Any]:
    """A YAML file's settings, over those of the files in its `defaults`: beside it, or else built in."""
    loaded = OmegaConf.load(path)
    try:
        own: Any = OmegaConf.to_container(loaded, resolve=True)
    except InterpolationKeyError:  # it refers to the rest of a run's config, as `${seed}` does
        own = OmegaConf.to_container(loaded)
    merged: dict[str, Any] = {}
    for parent in own.pop("defaults", []):
        if parent != "_self_":
            beside = path.with_name(f"{parent}.yaml")
            merged |= settings(group, beside if beside.is_file() and beside != path else parent)
    return merged | own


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
    arguments = {key: value for key, value in config.items() if key not in ("_target_", "name")}
    signature = inspect.signature(target)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(
            f"{config.get('name', config['_target_'])} {error}. "
            f"Its settings are: {', '.join(signature.parameters)}."
        ) from None
    return target(**arguments)
