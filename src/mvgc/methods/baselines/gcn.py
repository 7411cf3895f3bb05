"""The two-layer graph convolutional network of the graph autoencoders (Kipf and Welling 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_choice
from mvgc.methods.inputs import node_features
from mvgc.ops.randomness import glorot, normal_like


class GCN(nn.Module):
    """`Â relu(Â X W_1) W_2`, where Â is the mean of the normalised adjacencies of the `chosen` views."""

    def __init__(self, chosen: Sequence[int], components: int, widths: tuple[int, int, int]) -> None:
        super().__init__()
        self.chosen, self.components = tuple(chosen), components
        self.first, self.second = nn.Parameter(glorot(*widths[:2])), nn.Parameter(glorot(*widths[1:]))

    def propagate(self, batch: GraphBatch, h: Tensor) -> Tensor:
        return torch.stack([batch.views[v].normalised(h) for v in self.chosen]).mean(0)

    def forward(self, batch: GraphBatch, noise: float = 0.0) -> Tensor:
        smoothed = batch.remember(
            ("propagated", self.chosen, self.components),
            lambda: self.propagate(batch, node_features(batch, self.components)),
        )
        hidden = (smoothed @ self.first).relu()
        if noise and self.training:
            hidden = hidden + noise * normal_like(hidden)
        return self.propagate(batch, hidden @ self.second)

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return torch.tensor([float(v in self.chosen) for v in range(len(batch.views))])


def named_view(batch: GraphBatch, name: str | int) -> int:
    require_choice("method.view", str(name), batch.view_names)
    return batch.view_names.index(str(name))
