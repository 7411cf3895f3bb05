"""The best one-to-one pairing of two sets of cluster ids."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def matched_accuracy(counts: np.ndarray) -> float:
    """The share of items on which the two agree under the best pairing, from their contingency matrix."""
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
