"""A label-free choice between clusterings, for methods that have a setting to decide."""

from collections.abc import Mapping
from typing import TypeVar

import torch
from torch import Tensor

from mvgc.data.batch import GraphBatch
from mvgc.selection.block_model import BOEHNING_BOUND, BlockModel

T = TypeVar("T")


def best_supported(batch: GraphBatch, x: Tensor, k: int, candidates: Mapping[T, Tensor]) -> T:
    """The key of the clustering under which neighbours best predict the features `x` of withheld nodes."""
    # An uncured batch is that of a run of format 1, which must choose as it did.
    model = BlockModel(batch.views, x, k, BOEHNING_BOUND if batch.encoders.cured else BOEHNING_BOUND / 2)
    fits = {key: model.fit(labels, rounds=1) for key, labels in candidates.items()}
    variance = torch.stack([fit.variance for fit in fits.values()]).mean()
    return max(fits, key=lambda key: float(fits[key].log_likelihood(variance).mean()))
