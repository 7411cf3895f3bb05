"""A folder of tables: `nodes.csv`, `edges/<view>.csv` and `links/<view>.csv`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mvgc.data.files.relations import Relation, holds_nodes, number_listed_nodes, number_mentioned_nodes
from mvgc.data.files.table_file import SUFFIXES, Dialect, TableFile, connect
from mvgc.errors import require
from mvgc.features.cells import name_key
from mvgc.features.tabular import LABEL_ROLE, EncodedTable, encode_table
from mvgc.graph.frames import COLUMN_NAMES
from mvgc.graph.multiview import MultiViewGraph

LAYOUT = "A data folder holds nodes.csv, edges/<view>.csv and links/<view>.csv; see docs/your-data.md."
# Not tables, but no reason to stop either.
_BYSTANDERS = (".md", ".ini", ".db")


@dataclass(frozen=True)
class ColumnNames:
    """The names that the user gave to the `id`, `source` and other special columns, in place of the usual."""

    given: Mapping[str, Sequence[str]]
    # The columns that are named as labels, as weights or in a role need not be there.
    optional: bool = False

    def of(self, part: str) -> Sequence[str]:
        if part in ("id", "label"):
            return self.given[part] or COLUMN_NAMES[part]
        # The tables of edges and links need not all use the same names.
        return [*self.given[part], *(self.given["id"] if part == "node" else []), *COLUMN_NAMES[part]]

    @property
    def of_links(self) -> Sequence[str]:
        """What marks a header of links. Without `source` and `target`, which a shop may well be called."""
        return [name for name in (*self.of("node"), *self.of("entity")) if name not in ("source", "target")]


def read_folder(
    folder: Path, names: ColumnNames, roles: Mapping[str, str], dialect: Dialect, neighbours: int, seed: int
) -> MultiViewGraph:
    node_file, view_files = _list_files(folder)
    require(
        node_file or not roles or names.optional, f"Columns were given roles, but {folder} has no nodes.csv."
    )
    with connect() as database:
        features, labels = None, None
        if node_file is not None:
            nodes = TableFile(database, node_file, dialect, names.of("id"))
            number_listed_nodes(nodes, nodes.require(names.of("id"), "id_column"))
            features, labels = _node_columns(nodes, names, roles)
        relations = {
            name: _links(TableFile(database, path, dialect, names.of_links), names, node_file is not None)
            if is_links
            else _edges(TableFile(database, path, dialect, [*names.of("source"), *names.of("target")]), names)
            for name, (path, is_links) in view_files.items()
        }
        _require_named_weights(list(relations.values()), names)
        if node_file is None:
            number_mentioned_nodes(list(relations.values()))
        ids = database.execute("SELECT id FROM nodes ORDER BY number").fetchnumpy()["id"]
        fewest = 1 if names.optional else 2
        require(
            len(ids) >= fewest, f"{node_file or folder} holds {len(ids)} nodes. This needs at least {fewest}."
        )
        views = {name: relation.view(len(ids)) for name, relation in relations.items()}
    usable = features is not None and (
        features.features is not None or (names.optional and features.frame.size)
    )
    require(views or usable, f"{folder} holds neither edges, links nor usable feature columns. {LAYOUT}")
    return MultiViewGraph(views, features, labels=labels, node_ids=ids).with_neighbours(neighbours, seed)


def _list_files(folder: Path) -> tuple[Path | None, dict[str, tuple[Path, bool]]]:
    """The table of nodes, and each view's file with whether it holds links."""
    top = _visible(folder)
    nodes = _tables([path for path in top if path.stem.lower() == "nodes" and path.is_file()])
    views: dict[str, tuple[Path, bool]] = {}
    for entry in (path for path in top if path.stem.lower() in ("edges", "links")):
        inside = _visible(entry) if entry.is_dir() else [entry]
        for path in _tables(inside):
            require(
                path.stem not in views,
                f"Two files would be the view {path.stem!r}. Rename or remove {path}.",
            )
            views[path.stem] = path, entry.stem.lower() == "links"
    require(len(nodes) < 2, f"{folder} holds both {' and '.join(p.name for p in nodes)}. Keep one of them.")
    strays = [path.name for path in top if path.suffix.lower() in SUFFIXES and path not in nodes]
    require(
        views or (nodes and not strays),
        f"{folder} holds no edges or links{', only ' + ', '.join(strays) if strays else ''}. {LAYOUT}",
    )
    return next(iter(nodes), None), views


def _visible(folder: Path) -> list[Path]:
    # Office marks an open file with a twin whose name starts with ~.
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~")))


def _tables(paths: list[Path]) -> list[Path]:
    """The tables among `paths`. Any other file must be one that a table was exported from, or a note."""
    tables = [path for path in paths if path.suffix.lower() in SUFFIXES]
    for path in paths:
        require(
            path.stem in [table.stem for table in tables] or path.suffix.lower() in _BYSTANDERS,
            f"{path} is not a CSV, TSV or Parquet file. Save it as one, or move it out of the folder.",
        )
    return tables


def _edges(table: TableFile, names: ColumnNames) -> Relation:
    source, target = (table.require(names.of(part), f"{part}_column") for part in ("source", "target"))
    for end in (source, target):
        table.refuse(f"c{end} IS NULL", end, "is empty. Give every edge a source and a target.")
    return Relation(table, (source, target), table.find(names.of("weight")), is_links=False)


def _links(table: TableFile, names: ColumnNames, nodes_are_listed: bool) -> Relation:
    """Two columns, such as customer and shop, need no special names."""
    node, entity, weight = (table.find(names.of(part)) for part in ("node", "entity", "weight"))
    others = [c for c, title in enumerate(table.header) if title and c not in (node, entity, weight)]
    require(
        (node is not None and entity is not None) or len(others) == [node, entity].count(None),
        f"{table.path} needs a node and an entity column, and its header reads {table.header}. "
        "Name them so, or set dataset.node_column and dataset.entity_column.",
    )
    if len(others) == 2 and nodes_are_listed and holds_nodes(table, others[1]):
        others = others if holds_nodes(table, others[0]) else others[::-1]
    node, entity = others[0] if node is None else node, others[-1] if entity is None else entity
    table.refuse(f"c{node} IS NULL", node, "is empty. Give every link a node.")
    return Relation(table, (node, entity), weight, is_links=True)


def _require_named_weights(relations: list[Relation], names: ColumnNames) -> None:
    for name in [] if names.optional else names.given["weight"]:
        require(
            any(relation.table.find([name]) is not None for relation in relations),
            f"No table of edges or links has a column {name!r}. Correct dataset.weight_column.",
        )


def _node_columns(table: TableFile, names: ColumnNames, roles: Mapping[str, str]) -> tuple[EncodedTable, Any]:
    """The features, and the labels or None."""
    id_column = table.find(names.of("id"))
    must_have_label = names.given["label"] and not names.optional
    label = (
        table.require(names.of("label"), "label_column") if must_have_label else table.find(names.of("label"))
    )
    unused = {id_column, label} - {None} | ({None} if names.optional else set())
    roles = {name: role for name, role in roles.items() if table.find([name]) not in unused}
    as_text = {name_key(name) for name, role in roles.items() if role != "numeric"}
    # A column without a name is a row index that pandas or R wrote, or a margin.
    used = {c: title for c, title in enumerate(table.header) if title and c not in (id_column, label)}
    values = table.values([column for column, title in used.items() if name_key(title) not in as_text])
    columns = [values[column] if column in values else table.text(column) for column in used]
    with table.located_errors():
        frame = pd.concat(columns, axis=1) if columns else pd.DataFrame()
        features = encode_table(frame, roles, table.notation)
    for column, title in enumerate(table.header):
        if not title and table.has(f"c{column} IS NOT NULL"):
            features.column_roles[f"column {column + 1}"] = "ignored: it has no name"
    if label is None:
        return features, None
    features.column_roles[table.header[label]] = LABEL_ROLE
    return features, table.text(label).to_numpy()
