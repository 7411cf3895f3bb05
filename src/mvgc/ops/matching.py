"""The best one-to-one pairing of two sets of cluster ids."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def contingency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many items each pair of ids shares. Ids that occur nowhere get no row or column."""
    (_, rows), (others, columns) = (
        np.unique(first, return_inverse=True),
        np.unique(second, return_inverse=True),
    )
    width = len(others)
    return np.bincount(rows * width + columns, minlength=(rows.max() + 1) * width).reshape(-1, width)


def matched_accuracy(table: np.ndarray) -> float:
    """The share of items on which the two agree, under the best pairing of a `contingency` table."""
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())
