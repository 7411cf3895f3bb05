"""Features as a reconstruction target, with the loss that fits their kind."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from mvgc.features.scaling import FeatureMatrix, is_bag_of_words, standardise, stored_values
from mvgc.ops.matrix import DENSE_MAX_ENTRIES, to_tensor


class FeatureTarget(nn.Module):
    """Binary features get cross-entropy, counts a Poisson likelihood, and all others squared error.

    Every loss is a mean over entries, so a random subset of columns estimates it without bias. Real values
    are standardised column by column, or with `keep_proportions` by one factor for all.
    """

    mean: Tensor
    transposed: Tensor | None

    def __init__(self, x: FeatureMatrix, keep_proportions: bool = False) -> None:
        super().__init__()
        values = stored_values(x)
        if ((values == 0) | (values == 1)).all():
            self.kind = "binary"
        elif is_bag_of_words(x) and (values == values.round()).all():
            self.kind = "count"
        else:
            self.kind = "real"
            x = x / np.sqrt((x * x).mean()) if keep_proportions else standardise(x)
        self.width = x.shape[1]
        self.register_buffer("mean", to_tensor(x.sum(0) / x.shape[0]), persistent=False)
        # Stored by column, which makes picking columns cheap.
        stays_sparse = isinstance(x, sp.sparray) and x.shape[0] * x.shape[1] > DENSE_MAX_ENTRIES
        self.sparse = sp.csc_array(x) if stays_sparse else None
        self.register_buffer(
            "transposed", None if stays_sparse else to_tensor(x).T.contiguous(), persistent=False
        )

    def columns(self, index: Tensor | slice) -> Tensor:
        """Those columns, (N, columns)."""
        if self.transposed is not None:
            return self.transposed[index].T.contiguous()
        assert self.sparse is not None
        picked = self.sparse[:, index.cpu().numpy() if isinstance(index, Tensor) else index]
        return to_tensor(picked.tocsr()).to(self.mean.device)

    def neutral_output(self) -> Tensor:
        """The decoder's output (d,) that predicts each column's mean: where its bias should start."""
        if self.kind == "binary":
            return self.mean.logit(eps=1e-4)
        return self.mean.clamp_min(1e-4).log() if self.kind == "count" else self.mean.clone()

    def loss(self, output: Tensor, columns: Tensor) -> Tensor:
        if self.kind == "binary":
            return (nn.functional.softplus(output) - output * columns).mean()
        if self.kind == "count":
            return nn.functional.poisson_nll_loss(output, columns)
        return torch.nn.functional.mse_loss(output, columns)
