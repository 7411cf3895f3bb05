"""From text ids to matrices. DuckDB does the look-ups, in a table `nodes` of each `id` and its `number`."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from mvgc.data.files.table_file import TableFile
from mvgc.errors import require
from mvgc.features.cells import read_numbers, refuse_first, tidy_text
from mvgc.graph.views import SharedEntity, from_weighted_pairs

_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Relation:
    """A table of edges, whose two `ends` are columns of nodes, or of links, whose first end is."""

    table: TableFile
    ends: tuple[int, int]
    weight: int | None
    is_links: bool

    @property
    def node_ends(self) -> tuple[int, ...]:
        return self.ends[:1] if self.is_links else self.ends

    def view(self, n_nodes: int) -> sp.csr_array | SharedEntity:
        weights = self._weights()
        rows, columns = self._numbered_ends(in_order=weights is not None)
        if not self.is_links:
            return from_weighted_pairs(rows, columns, weights, (n_nodes, n_nodes))
        # A link without an entity links nothing.
        kept, shape = columns >= 0, (n_nodes, int(columns.max(initial=0)) + 1)
        weights = None if weights is None else weights[kept]
        return SharedEntity(from_weighted_pairs(rows[kept], columns[kept], weights, shape))

    def _numbered_ends(self, in_order: bool) -> tuple[np.ndarray, np.ndarray]:
        table, (first, second) = self.table, self.ends
        target, targets = f"c{second}::VARCHAR", "nodes"
        if self.is_links:
            self._require_header()
            target = f"nfc_normalize({target})"
            targets = f"({_numbered(f'SELECT DISTINCT {target} AS id FROM {table.name}', 'ORDER BY id')})"
        query = f"""SELECT coalesce(a.number, -1) AS a, coalesce(b.number, -1) AS b, t.rowid
        FROM {table.name} t
        LEFT JOIN nodes a ON c{first}::VARCHAR = a.id
        LEFT JOIN {targets} b ON {target} = b.id"""
        rows, columns, places = table.database.execute(query).fetchnumpy().values()
        for end, numbers in zip(self.node_ends, (rows, columns), strict=False):
            if (numbers < 0).any():
                problem = (
                    "is an unknown node: the table of nodes has no such id. Add it there or remove this row. "
                    "Ids are text, so 7, 007 and 7.0 differ."
                )
                table.refuse(_is_unknown(end), end, problem)
        # A join returns its rows in any order.
        order = places.argsort(kind="stable") if in_order else slice(None)
        return rows[order], columns[order]

    def _require_header(self) -> None:
        """Links may have any header, so a file without one would lose its first row."""
        table, (node, entity) = self.table, self.ends
        query = f"""SELECT 1 FROM nodes WHERE id = ?
        UNION ALL SELECT 1 FROM {table.name} WHERE c{entity}::VARCHAR = ?"""
        is_data = table.database.execute(query, [table.header[node], table.header[entity]]).fetchone()
        require(not is_data, f"{table.path} starts with data. Add a header, such as node,entity.")

    def _weights(self) -> np.ndarray | None:
        table, column = self.table, self.weight
        if column is None or not table.has(f"c{column} IS NOT NULL"):
            return None
        cells = table.values([column])[column]
        with table.located_errors():
            weights = cells if cells.dtype == float else read_numbers(tidy_text(cells), table.notation)
            usable = weights.between(0, np.finfo(np.float32).max)
            if not usable.all():
                problem = "is no weight, as it is negative or not a finite number. Correct or remove the row."
                refuse_first(table.text(column).fillna(""), ~usable, problem)
        return weights.to_numpy()


def number_listed_nodes(table: TableFile, column: int) -> None:
    """Number the nodes in the order of this column of ids."""
    table.refuse(f"c{column} IS NULL", column, "is empty. Give every row an id, or remove the row.")
    table.refuse(
        f"rowid NOT IN (SELECT min(rowid) FROM {table.name} GROUP BY c{column})",
        column,
        "is a duplicate id: an earlier row has it too. Keep one row for each node.",
    )
    table.refuse(
        f"rowid = (SELECT max(rowid) FROM {table.name}) AND lower(c{column}::VARCHAR) IN {_TOTALS}",
        column,
        "looks like a row of totals. Remove it or, if it is a node, move it up.",
    )
    listed = f"SELECT c{column}::VARCHAR AS id, rowid AS place FROM {table.name}"
    table.database.execute(f"CREATE TABLE nodes AS {_numbered(listed, 'ORDER BY place')}")


def number_mentioned_nodes(relations: list[Relation]) -> None:
    """Number the nodes in the order in which these tables first mention them."""
    mentions = " UNION ALL ".join(
        f"SELECT c{end}::VARCHAR AS id, {file * 2**40 + side} + 2 * rowid AS place FROM {relation.table.name}"
        for file, relation in enumerate(relations)
        for side, end in enumerate(relation.node_ends)
    )
    firsts = f"SELECT id, min(place) AS place FROM ({mentions}) GROUP BY id"
    relations[0].table.database.execute(f"CREATE TABLE nodes AS {_numbered(firsts, 'ORDER BY place')}")


def holds_nodes(table: TableFile, column: int) -> bool:
    return not table.has(_is_unknown(column))


def _is_unknown(column: int) -> str:
    return f"c{column}::VARCHAR NOT IN (SELECT id FROM nodes)"


def _numbered(ids: str, order: str) -> str:
    return f"SELECT id, (row_number() OVER ({order}) - 1)::INTEGER AS number FROM ({ids}) WHERE id NOTNULL"
