"""A table of numeric, categorical and free-text columns as features in which each column counts the same."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from mvgc.errors import require, require_choice
from mvgc.features.cells import Notation, name_key
from mvgc.features.roles import ROLES, UNSPACED, read_column
from mvgc.features.scaling import FeatureMatrix, balance, is_bag_of_words, side_by_side, tf_idf

LABEL_NAMES = ("label", "labels")
LABEL_ROLE = "ignored: labels are for scoring only"
MAX_WORDS = 5000
# So many numeric columns, if mostly zero, are counts of words or items.
MIN_COUNT_COLUMNS = 50
MAX_STANDARD_SCORE = 5

Block = tuple[FeatureMatrix, list[str]]


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """`features` is None if no column is of use. `MultiViewGraph` describes the rest."""

    features: FeatureMatrix | None
    feature_names: list[str]
    table: pd.DataFrame
    column_roles: dict[str, str]


def encode_table(
    frame: pd.DataFrame, roles: Mapping[str, str] | None = None, notation: Notation | None = None
) -> EncodedTable:
    """Give each column a role, unless `roles` does, and encode it at a total variance of 1.

    A column named `label` is never used.
    """
    frame = frame.rename(columns=str).reset_index(drop=True)
    twice = frame.columns[frame.columns.duplicated()]
    require(twice.empty, f"Two columns are named {next(iter(twice), '')!r}. Rename or remove one.")
    asked = _asked_roles(frame.columns, roles or {})
    column_roles, used = {}, {}
    for name, column in frame.items():
        if name_key(name) in LABEL_NAMES:
            column_roles[name] = LABEL_ROLE
            continue
        column_roles[name], used[name] = read_column(
            column, asked.get(name_key(name)), notation or Notation()
        )

    def columns_of(role: str) -> list[pd.Series]:
        # By name, so that the order of the columns does not change the result.
        return [used[name].rename(name) for name in sorted(used, key=name_key) if column_roles[name] == role]

    blocks = [_numbers(columns_of("numeric"))] if columns_of("numeric") else []
    for role, encode in {"categorical": _categories, "text": _words}.items():
        for column in columns_of(role):
            x, names = encode(column)
            if names:
                blocks.append((balance([x]), names))
            else:
                column_roles[column.name] = "ignored: nothing in it occurs twice"
    table = {
        name: column if column_roles[name] == "numeric" else column.astype(object)
        for name, column in used.items()
        if column_roles[name] in ROLES
    }
    return EncodedTable(
        _joined([x for x, _ in blocks]) if blocks else None,
        [name for _, names in blocks for name in names],
        pd.DataFrame(table, index=frame.index),
        column_roles,
    )


def encode_tables(frames: Mapping[str, pd.DataFrame], roles: Mapping[str, str]) -> dict[str, EncodedTable]:
    """Several tables of the same nodes. Where they share a column's name, it gets the table's in front."""
    names = pd.Index([str(column) for frame in frames.values() for column in frame.columns.unique()])
    asked = _asked_roles(names, roles)
    shared, encoded = set(names[names.duplicated()]), {}
    for table, frame in frames.items():
        renamed = {c: f"{table} {c}" for c in without_labels(frame).columns if str(c) in shared}
        own = {str(renamed.get(c, c)): asked[name_key(c)] for c in frame.columns if name_key(c) in asked}
        encoded[table] = encode_table(frame.rename(columns=renamed), own)
    return encoded


def without_labels(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns=[name for name in frame.columns if name_key(name) in LABEL_NAMES])


def _asked_roles(columns: pd.Index, roles: Mapping[str, str]) -> dict[str, str]:
    keys = set(map(name_key, columns))
    for name, role in roles.items():
        require_choice("role", role, ROLES)
        if name_key(name) not in keys:
            require_choice("feature column", name, columns)
    return {name_key(name): role for name, role in roles.items()}


def _numbers(columns: list[pd.Series]) -> Block:
    names = [str(column.name) for column in columns]
    if len(columns) >= MIN_COUNT_COLUMNS:
        counts = np.column_stack([column.fillna(0).to_numpy(np.float32) for column in columns])
        if is_bag_of_words(counts):
            return balance([tf_idf(counts)]) * np.float32(np.sqrt(len(columns))), names
    return np.column_stack([_standard_scores(column.to_numpy()) for column in columns]), names


def _standard_scores(column: np.ndarray) -> np.ndarray:
    """Outliers pulled in, a long tail compressed, and empty cells at the mean. The unit does not matter."""
    known = ~np.isnan(column)
    values = _compressed(_pulled_in(column[known]))
    scores = np.zeros(len(column), dtype=np.float32)
    scores[known] = (values - values.mean()) / (values.std() or 1)
    return scores.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)


def _pulled_in(values: np.ndarray) -> np.ndarray:
    """Nothing further from the central 98% than their range, so that a stray 999999 cannot flatten them."""
    low, high = np.quantile(values, 0.01, method="higher"), np.quantile(values, 0.99, method="lower")
    return values.clip(2 * low - high, 2 * high - low) if high > low else values


def _compressed(values: np.ndarray) -> np.ndarray:
    """A logarithm that also takes zero and debts, where it makes a skewed column more even."""
    if values.min() == values.max() or (skew := _skew(values)) < 1:
        return values
    logarithms = np.arcsinh(values / np.quantile(np.abs(values[values != 0]), 0.1))
    return logarithms if _skew(logarithms) < 0.9 * skew else values


def _skew(values: np.ndarray) -> float:
    scores = (values - values.mean()) / values.std()
    return abs(np.mean(scores * scores * scores))


def _categories(column: pd.Series) -> Block:
    """One indicator for each value that occurs twice or more."""
    counts = column.value_counts(sort=False)
    shared = counts.index[counts > 1].tolist()
    codes = column.cat.set_categories(shared).cat.codes.to_numpy()
    rows = np.flatnonzero(codes >= 0)
    x = sp.csr_array((np.ones(len(rows), np.float32), (rows, codes[rows])), shape=(len(column), len(shared)))
    return x, [f"{column.name} = {value}" for value in shared]


def _words(column: pd.Series) -> Block:
    """TF-IDF of the commonest words that occur in two cells or more."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(token_pattern=rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}", stop_words="english")
    try:
        # The empty text at the end serves the code of empty cells, which is -1.
        counts = counter.fit_transform([*column.cat.categories, ""])[column.cat.codes.to_numpy()]
    except ValueError:
        return sp.csr_array((len(column), 0)), []
    cells = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.sort(np.argsort(-cells, kind="stable")[: min(MAX_WORDS, (cells > 1).sum())])
    return tf_idf(counts[:, kept]), [f"{column.name}: {w}" for w in counter.get_feature_names_out()[kept]]


def _joined(blocks: list[FeatureMatrix]) -> FeatureMatrix:
    """Side by side, and dense unless that takes several times the memory."""
    # The size of a sparse matrix is the number of its entries.
    entries, cells = sum(x.size for x in blocks), sum(x.shape[0] * x.shape[1] for x in blocks)
    if cells <= 6 * entries:
        blocks = [x.toarray() if isinstance(x, sp.sparray) else x for x in blocks]
    return side_by_side([x.astype(np.float32, copy=False) for x in blocks])
