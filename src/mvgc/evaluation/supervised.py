"""Agreement between a clustering and the true classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mvgc.ops.matching import contingency, matched_accuracy


def supervised_scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """ACC, NMI, ARI and macro-F1 on the labelled nodes, and the ACC that one big cluster would get."""
    labelled = truth >= 0
    table = contingency(truth[labelled], predicted[labelled])
    return {
        "acc": matched_accuracy(table),
        "nmi": normalised_mutual_information(table),
        "ari": adjusted_rand_index(table),
        "f1": macro_f1(table),
        "largest_class_share": float(table.sum(1).max() / table.sum()),
    }


def normalised_mutual_information(table: np.ndarray) -> float:
    """Mutual information over the mean of the two entropies."""
    both = _entropy(table.sum(0)) + _entropy(table.sum(1))
    return float(np.clip(2 * (both - _entropy(table)) / both, 0, 1)) if both else 1.0


def adjusted_rand_index(table: np.ndarray) -> float:
    together, in_class, in_cluster = _pairs(table), _pairs(table.sum(1)), _pairs(table.sum(0))
    expected = in_class * in_cluster / max(1, _pairs(table.sum()))
    room = (in_class + in_cluster) / 2 - expected
    return (together - expected) / room if room else 1.0


def macro_f1(table: np.ndarray) -> float:
    """The mean over classes of the F1 with the cluster that ACC pairs it with; 0 for a class with none."""
    f1 = 2 * table / (table.sum(1, keepdims=True) + table.sum(0))
    # Among pairings of equal accuracy take the best F1, so that the clusters' numbering cannot matter.
    pairing = linear_sum_assignment(table + f1 / (2 * len(table)), maximize=True)
    return float(f1[pairing].sum() / len(table))


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _pairs(counts: np.ndarray) -> float:
    return float((counts * (counts - 1.0) / 2).sum())
