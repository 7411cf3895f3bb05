"""Agreement between a clustering and the true classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from mvgc.ops.matching import matched_accuracy


def supervised_scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """ACC, NMI, ARI and macro-F1 on the labelled nodes, and the ACC that one big cluster would get."""
    truth, predicted = truth[truth >= 0], predicted[truth >= 0]
    counts = contingency_matrix(truth, predicted)
    return {
        "acc": matched_accuracy(counts),
        "nmi": float(normalized_mutual_info_score(truth, predicted)),
        "ari": float(adjusted_rand_score(truth, predicted)),
        "f1": macro_f1(counts),
        "largest_class_share": float(counts.sum(1).max() / counts.sum()),
    }


def macro_f1(counts: np.ndarray) -> float:
    """The mean over classes of the F1 with the cluster that ACC pairs it with; 0 for a class with none."""
    f1 = 2 * counts / (counts.sum(1, keepdims=True) + counts.sum(0))
    # Among pairings of equal accuracy take the best F1, so that the clusters' numbering cannot matter.
    pairing = linear_sum_assignment(counts + f1 / (2 * len(counts)), maximize=True)
    return float(f1[pairing].sum() / len(counts))
