"""What `dataset=files` calls. conf/dataset/files.yaml explains the settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mvgc.data.files.folder import LAYOUT, ColumnNames, read_folder
from mvgc.data.files.matrices import graph_from_variables
from mvgc.data.files.table_file import Dialect
from mvgc.data.files.variables import read_variables
from mvgc.errors import InputError, require, require_counts
from mvgc.graph.multiview import MultiViewGraph

Names = str | Sequence[str] | None


def read_files(
    path: str | Path | None,
    *,
    id_column: Names,
    label_column: Names,
    source_column: Names,
    target_column: Names,
    weight_column: Names,
    node_column: Names,
    entity_column: Names,
    numeric: Names,
    categorical: Names,
    text: Names,
    ignore: Names,
    encoding: str,
    delimiter: str | None,
    decimal: str | None,
    date_format: str | None,
    graph_keys: Names,
    feature_keys: Names,
    label_key: str | None,
    n_nodes: int | None,
    neighbours: int,
    seed: int,
    fitted_roles: Mapping[str, str] | None = None,
) -> MultiViewGraph:
    """The graph in `path`. It states no number of clusters, even if it has labels.

    With a model's `fitted_roles`, these are later files of the kind that the settings were written for. They
    may lack their labels, weights and ignored columns.
    """
    require(path is not None, "Say where the data is, with dataset.path=PATH.")
    require_counts(1, neighbours=neighbours)
    require_counts(0, seed=seed)
    place = Path(str(path)).expanduser()
    require(place.exists(), f"There is no file or folder {place.absolute()}. Correct dataset.path.")
    if not place.is_dir():
        require(
            place.suffix.lower() in (".mat", ".npz"),
            f"dataset.path must be a folder, a .mat file or an .npz file, and {place} is none. {LAYOUT}",
        )
        if n_nodes is not None:
            require_counts(2, n_nodes=n_nodes)
        if fitted_roles is not None:
            ignore, label_key = [*_listed(ignore), *_listed(label_key)], None
        variables = read_variables(place, _listed(ignore))
        keys = _listed(graph_keys), _listed(feature_keys)
        return graph_from_variables(place, variables, *keys, label_key, n_nodes, neighbours, seed)
    columns = {
        "id": id_column,
        "label": label_column,
        "source": source_column,
        "target": target_column,
        "weight": weight_column,
        "node": node_column,
        "entity": entity_column,
    }
    by_role = {"numeric": numeric, "categorical": categorical, "text": text, "ignore": ignore}
    try:
        return read_folder(
            place,
            ColumnNames(
                {part: _listed(names) for part, names in columns.items()}, optional=fitted_roles is not None
            ),
            dict(fitted_roles or {})
            | {name: role for role, names in by_role.items() for name in _listed(names)},
            Dialect(encoding, delimiter, decimal, date_format),
            neighbours,
            seed,
        )
    except PermissionError as error:
        raise InputError(f"Could not open {error.filename}. Check its permissions.") from None


def _listed(names: Any) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]
