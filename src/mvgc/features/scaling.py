"""Put raw feature columns on one scale."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

FeatureMatrix: TypeAlias = np.ndarray | sp.csr_array


def stored_values(x: FeatureMatrix) -> np.ndarray:
    return x.data if isinstance(x, sp.sparray) else x


def is_bag_of_words(x: FeatureMatrix) -> bool:
    """Non-negative and mostly zero, as counts, frequencies and indicators are."""
    values = stored_values(x)
    return bool(values.min(initial=0) >= 0 and np.count_nonzero(values) <= x.shape[0] * x.shape[1] / 2)


def tf_idf(x: FeatureMatrix) -> sp.csr_array:
    """Counts above 1 damped by a logarithm, rare columns weighted up, and rows at unit length."""
    x = sp.csr_array(x, dtype=np.float32, copy=True)
    x.eliminate_zeros()
    rarity = np.log((1 + x.shape[0]) / (1 + np.bincount(x.indices, minlength=x.shape[1]))) + 1
    x.data = np.minimum(x.data, 1 + np.log(np.maximum(x.data, 1))) * rarity[x.indices].astype(np.float32)
    x.data /= np.repeat(np.sqrt(x.power(2).sum(1)), np.diff(x.indptr))
    return x


def standardise(x: FeatureMatrix) -> FeatureMatrix:
    """Columns at unit variance. Dense ones are centred too; sparse ones stay sparse."""
    if isinstance(x, sp.sparray):
        spread = np.sqrt(column_variances(x))
        return sp.csr_array(x.multiply(1 / np.where(spread > 0, spread, 1)), dtype=np.float32)
    centred = x - x.mean(0, dtype=np.float64).astype(x.dtype)
    spread = np.sqrt(column_variances(centred))
    return (centred / np.where(spread > 0, spread, 1).astype(x.dtype)).astype(np.float32, copy=False)


def scale(x: FeatureMatrix) -> FeatureMatrix:
    """TF-IDF for a bag of words, and standard scores for anything else."""
    return tf_idf(x) if is_bag_of_words(x) else standardise(x)


def column_variances(x: FeatureMatrix) -> np.ndarray:
    mean = np.asarray(x.sum(0, dtype=np.float64)) / x.shape[0]
    return np.maximum((x * x).sum(0, dtype=np.float64) / x.shape[0] - mean**2, 0)


def side_by_side(blocks: Sequence[FeatureMatrix]) -> FeatureMatrix:
    """The blocks' columns in one matrix, which is sparse if any block is."""
    if len(blocks) == 1:
        return blocks[0]
    if any(isinstance(block, sp.sparray) for block in blocks):
        return sp.hstack([sp.csr_array(block) for block in blocks], format="csr", dtype=np.float32)
    return np.hstack(blocks)


def balance(blocks: Sequence[FeatureMatrix]) -> FeatureMatrix:
    """The blocks side by side, each scaled to a total variance of 1, so that none drowns the others."""
    return side_by_side(
        [block * np.float32((column_variances(block).sum() or 1) ** -0.5) for block in blocks]
    )
