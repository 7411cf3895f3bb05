"""True classes, however they are written, as numbers. They serve scoring only."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from mvgc.errors import require
from mvgc.features.cells import tidy_text, without_missing

UNLABELLED = -1


def as_labels(labels: Any) -> np.ndarray | None:
    """Classes numbered from 0, with `UNLABELLED` for the rest; None if no node has one.

    Empty entries and negative numbers are unlabelled, except that -1 and 1 alone are two classes.
    """
    labels = np.asarray(labels.cpu() if isinstance(labels, torch.Tensor) else labels)
    require(labels.ndim == 1, "labels must hold one class per node.")
    if labels.dtype.kind not in "iufb":
        labels = _written_classes(pd.Series(labels, dtype=object))
    known = ~np.isnan(labels)
    if not np.array_equal(np.unique(labels[known]), [-1, 1]):
        known &= labels >= 0
    numbered = np.full(len(labels), UNLABELLED)
    numbered[known] = np.unique(labels[known], return_inverse=True)[1]
    return numbered if known.any() else None


def _written_classes(labels: pd.Series) -> np.ndarray:
    written = tidy_text(labels)
    text = without_missing(written).cat
    classes = pd.to_numeric(text.categories, errors="coerce").to_numpy(float)
    if np.isnan(classes).any():
        # Beside mild and severe, none is a class; so is NA beside EU and APAC.
        are_codes = all(len(name) > 1 and name.isalpha() and name.isupper() for name in text.categories)
        text = without_missing(written, spared=("none", "na") if are_codes else ("none",)).cat
        classes = text.categories.argsort().argsort()
    return np.append(classes, np.nan)[text.codes]
