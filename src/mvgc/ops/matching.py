"""How far two clusterings agree."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor


def adjusted_rand(first: Tensor, second: Tensor) -> float:
    """The ARI. A search takes hundreds, for which scikit-learn's is too slow."""

    def pairs(labels: Tensor) -> float:
        return float(torch.bincount(labels).square().sum() - len(labels)) / 2

    chance = pairs(first) * pairs(second) / (len(first) * (len(first) - 1) / 2)
    together = pairs(first * (second.max() + 1) + second)
    return (together - chance) / max((pairs(first) + pairs(second)) / 2 - chance, 1e-9)


def matched_accuracy(counts: np.ndarray) -> float:
    """The share of items on which the two agree under the best pairing, from their contingency matrix."""
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
