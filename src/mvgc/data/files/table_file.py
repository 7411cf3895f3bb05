"""One CSV or Parquet file as a table of trimmed cells in DuckDB."""

import csv
import glob
import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from mvgc.errors import InputError, require, require_choice
from mvgc.features.cells import DECIMAL_MARKS, MISSING, CellError, Notation, name_key, number_pattern

SUFFIXES = (".csv", ".tsv", ".parquet")
MAX_TITLE_ROWS = 50
SAMPLED_ROWS = 2000
# Rows above the header may be wider than the table.
SPARE_COLUMNS = 4

# Nothing is skipped and nothing is typed: the sniffer would drop rows unasked, and read the id 007 as 7.
_CSV = """header = false, null_padding = true, comment = '', quote = '"', escape = '"'"""
# An open quote makes DuckDB drop the rest of a file without a word, so a last row must be seen to arrive.
_END = "EndOfTheTable"
_MISSING = "['" + "', '".join(MISSING) + "']"


@dataclass(frozen=True)
class Dialect:
    """How the files are written. None leaves it to each file's content."""

    encoding: str
    delimiter: str | None
    decimal: str | None
    date_format: str | None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal mark", self.decimal, DECIMAL_MARKS)
        require(
            self.separator is None or len(self.separator) == 1,
            f"dataset.delimiter is comma, semicolon, tab, space or a character, not {self.delimiter!r}.",
        )

    @property
    def separator(self) -> str | None:
        named = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
        return None if self.delimiter is None else named.get(self.delimiter, str(self.delimiter))


def connect() -> duckdb.DuckDBPyConnection:
    """A database in memory, which downloads nothing, writes nothing and prints nothing."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": "",
        }
    )
    return database.execute("SET enable_progress_bar = false")


class TableFile:
    """A file's rows below its header, without the empty ones.

    In SQL it goes by `name`, its columns by `c0`, `c1` and so on, and `rowid` follows the file's order.

    Args:
        headings: The header is the first row with the most of these names, of the usual width if possible.
    """

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        path: Path,
        dialect: Dialect,
        headings: Sequence[str],
    ) -> None:
        self.database, self.path, self.dialect = database, path, dialect
        self.name = f"table{id(self)}"
        self.delimiter: str | None = None
        self._float_columns: set[int] = set()
        try:
            if path.suffix.lower() == ".parquet":
                self.header = self._load_parquet()
            else:
                self.header = self._find_header(self._load_csv(), headings)
        except (duckdb.Error, OSError) as error:
            cause = (
                str(error).partition("Possible")[0].partition("\n\n")[0].removeprefix("Invalid Input Error: ")
            )
            raise InputError(f"Could not read {path}. Correct it or save it again. {cause.strip()}") from None
        filled = " OR ".join(f"c{column} IS NOT NULL" for column in range(len(self.header)))
        database.execute(f"DELETE FROM {self.name} WHERE NOT ({filled})")
        self._refuse_overflow()

    def find(self, names: Sequence[str]) -> int | None:
        """The column that bears the first of these names to occur."""
        for name in names:
            found = [column for column, title in enumerate(self.header) if name_key(title) == name_key(name)]
            require(len(found) < 2, f"{self.path} has two columns named {name!r}. Rename or remove one.")
            if found:
                return found[0]
        return None

    def require(self, names: Sequence[str], setting: str) -> int:
        column = self.find(names)
        if column is None:
            raise InputError(
                f"{self.path} has no column {names[0]!r}: its header reads {[t for t in self.header if t]}. "
                f"Add the name or set dataset.{setting}. If its columns ran together, look for a quote "
                "that is never closed, or set dataset.delimiter."
            )
        return column

    def text(self, column: int) -> pd.Series:
        return self._fetch({column: f"c{column}::VARCHAR"})[column]

    def values(self, columns: Sequence[int]) -> dict[int, pd.Series]:
        """Each column as floats if it holds plain numbers only, which is far quicker. Otherwise as text."""
        numbers = self._fetch({column: self._plain_number(column) for column in columns}) if columns else {}
        return {column: self.text(column) if np.isinf(x).any() else x for column, x in numbers.items()}

    @cached_property
    def notation(self) -> Notation:
        """The decimal mark that was set, or that the first rows show, or that goes with the delimiter."""
        if self.dialect.decimal is not None:
            return Notation(DECIMAL_MARKS[self.dialect.decimal], True, self.dialect.date_format)
        point, comma = (f"regexp_full_match(cell, ${number})" for number in (1, 2))
        [(points, commas)] = self.database.execute(
            f"""SELECT bool_or({point} AND NOT {comma}), bool_or({comma} AND NOT {point})
            FROM (UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM {self.name} LIMIT {SAMPLED_ROWS})
                  ON COLUMNS(*) INTO NAME title VALUE cell)""",
            [number_pattern("."), number_pattern(",")],
        ).fetchall()
        certain = points != commas
        has_comma = commas if certain else self.delimiter == ";"
        return Notation("," if has_comma else ".", certain, self.dialect.date_format)

    def has(self, condition: str) -> bool:
        """Whether a row meets this SQL `condition`."""
        return bool(self.database.execute(f"SELECT 1 FROM {self.name} WHERE {condition} LIMIT 1").fetchall())

    def refuse(self, condition: str, column: int, problem: str) -> None:
        """Stop at the first row that meets this SQL `condition`, and quote its cell in `column`."""
        query = f"SELECT rowid, c{column}::VARCHAR FROM {self.name} WHERE {condition} ORDER BY rowid LIMIT 1"
        if found := self.database.execute(query).fetchone():
            cell = "the cell" if found[1] is None else repr(found[1])
            raise InputError(f"{self._place(found[0], self.header[column] or column + 1)}: {cell} {problem}")

    @contextmanager
    def located_errors(self) -> Iterator[None]:
        """Add the file, and a cell's line, to errors about columns that came from this table."""
        try:
            yield
        except CellError as error:
            query = f"SELECT rowid FROM {self.name} LIMIT 1 OFFSET {error.row}"
            place = self._place(self.database.execute(query).fetchall()[0][0], error.column)
            example = f" For example: dataset.{error.setting}" if error.setting else ""
            raise InputError(f"{place}: {error.problem}{example}") from None
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None

    def _load_parquet(self) -> list[str]:
        file = self.database.read_parquet(glob.escape(str(self.path.resolve())), hive_partitioning=False)
        cells = [
            f"{_trimmed(f'#{place}') if kind.id == 'varchar' else f'#{place}'} AS c{place - 1}"
            for place, kind in enumerate(file.types, start=1)
        ]
        self._float_columns = {c for c, kind in enumerate(file.types) if kind.id in ("float", "double")}
        file.project(", ".join(cells)).create(self.name)
        return [title.strip() for title in file.columns]

    def _load_csv(self) -> list[tuple[str | None, ...]]:
        """Load every row, and return the first few."""
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "table.csv")
            self._decode(copy)
            [(sniffed, width)] = self.database.execute(
                f"""SELECT Delimiter, len(Columns) FROM sniff_csv(?, {_CSV}, all_varchar = true,
                strict_mode = false {", delim = ?" if self.dialect.separator else ""})""",
                [str(copy), *filter(None, [self.dialect.separator])],
            ).fetchall()
            self.delimiter = sniffed
            with copy.open("a", encoding="utf-8") as out:
                out.write(f"\n{_END}\n")
            columns = {f"c{column}": "VARCHAR" for column in range(width + SPARE_COLUMNS)}
            self.database.execute(
                f"""CREATE TABLE {self.name} AS SELECT {_trimmed("COLUMNS(*)")}
                FROM read_csv(?, {_CSV}, delim = ?, columns = {columns},
                auto_detect = false, parallel = false)""",
                [str(copy), self.delimiter],
            )
        [(ends,)] = self.database.execute(f"DELETE FROM {self.name} WHERE c0 = '{_END}'").fetchall()
        [(n_rows,)] = self.database.execute(f"SELECT count(*) FROM {self.name}").fetchall()
        require(
            ends, f"{self.path} has a quote that is never closed, near row {n_rows + 1}. Close or remove it."
        )
        return self.database.execute(f"FROM {self.name} LIMIT {MAX_TITLE_ROWS}").fetchall()

    def _decode(self, copy: Path) -> None:
        """DuckDB knows few encodings without a download, and its strict mode wants one kind of line end."""
        try:
            with (
                self.path.open(encoding=self.dialect.encoding) as text,
                copy.open("w", encoding="utf-8") as out,
            ):
                shutil.copyfileobj(text, out, 2**20)
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{self.path} is not {self.dialect.encoding} text ({error}). Save it as CSV UTF-8, or set "
                "dataset.encoding: cp1252 suits Excel's plain CSV in the West, and utf-16 its Unicode text."
            ) from None

    def _find_header(self, rows: list[tuple[str | None, ...]], headings: Sequence[str]) -> list[str]:
        """Take the header, with all above it and any repeat of it, out of the rows."""
        widths = [max((c + 1 for c, cell in enumerate(row) if cell), default=0) for row in rows]
        require(any(widths), f"{self.path} is empty. Export it again, or remove it.")
        keys = set(map(name_key, headings))
        usual = max(statistics.multimode(filter(None, widths)))
        fits = [
            (len(keys & {name_key(cell) for cell in row if cell}), width == usual)
            for row, width in zip(rows, widths, strict=True)
        ]
        place = fits.index(max(fits))
        header = rows[place]
        repeats = " AND ".join(f"c{column} IS NOT DISTINCT FROM ?" for column in range(len(header)))
        self.database.execute(f"DELETE FROM {self.name} WHERE rowid < {place} OR ({repeats})", header)
        return [title or "" for title in header]

    def _refuse_overflow(self) -> None:
        while not self.header[-1]:
            column = len(self.header) - 1
            cure = "Name its column, or put quotes around cells that hold the delimiter."
            self.refuse(f"c{column} IS NOT NULL", column, f"lies beyond the header. {cure}")
            self.header.pop()

    def _plain_number(self, column: int) -> str:
        """SQL for the cell as a float, in which infinity marks one that needs a closer look."""
        if column in self._float_columns:
            return f"c{column}::DOUBLE"
        cell = f"(c{column}::VARCHAR)"
        digits = cell if self.notation.decimal == "." else f"replace(replace({cell}, '.', 'x'), ',', '.')"
        # DuckDB would also read the codes 007 and 1_2.
        is_code = f"({cell} >= '00' AND {cell} < '0:') OR contains({cell}, '_')"
        other = f"CASE WHEN NOT list_contains({_MISSING}, lower({cell})) THEN 'inf'::DOUBLE END"
        return f"if({is_code}, 'inf'::DOUBLE, coalesce(TRY_CAST({digits} AS DOUBLE), {other}))"

    def _fetch(self, expressions: dict[int, str]) -> dict[int, pd.Series]:
        select = ", ".join(f"{expression} AS v{column}" for column, expression in expressions.items())
        arrays = self.database.execute(f"SELECT {select} FROM {self.name}").fetchnumpy().values()
        return {
            column: pd.Series(np.ma.filled(x, np.nan), name=self.header[column], dtype=x.dtype, copy=False)
            for column, x in zip(expressions, arrays, strict=True)
        }

    def _place(self, rowid: int, column: object) -> str:
        if self.delimiter is not None:
            # DuckDB counts neither blank lines nor the line breaks inside a cell.
            with self.path.open(encoding=self.dialect.encoding) as text, suppress(csv.Error):
                rows = csv.reader(text, delimiter=self.delimiter, skipinitialspace=True)
                next(islice(filter(None, rows), rowid, None), None)
                return f"{self.path}, line {rows.line_num}, column {column!r}"
        return f"{self.path}, row {rowid + 1}, column {column!r}"


def _trimmed(cell: str) -> str:
    # Trimming spaces alone is several times quicker.
    return f"nullif(trim(if(contains({cell}, chr(9)), trim({cell}, chr(9) || ' '), {cell})), '')"
