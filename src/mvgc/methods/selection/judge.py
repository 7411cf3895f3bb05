"""A label-free choice between clusterings, for methods that have a setting to decide."""

from collections.abc import Mapping
from typing import TypeVar

import torch
from torch import Tensor

from mvgc.graph.operators import Adjacency
from mvgc.methods.selection.block_model import BlockModel

T = TypeVar("T")


def best_supported(views: list[Adjacency], x: Tensor, k: int, candidates: Mapping[T, Tensor]) -> T:
    """The key of the clustering under which neighbours best predict the features `x` of withheld nodes."""
    model = BlockModel(views, x, k)
    fits = {key: model.fit(labels, rounds=1) for key, labels in candidates.items()}
    variance = torch.stack([fit.parameters.variance for fit in fits.values()]).mean()
    return max(fits, key=lambda key: float(fits[key].log_likelihood(variance).mean()))
