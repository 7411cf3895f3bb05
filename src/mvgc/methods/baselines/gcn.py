"""The two-layer graph convolutional network of the graph autoencoders (Kipf and Welling 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mvgc.data.batch import GraphBatch
from mvgc.errors import require_choice


class GCN(nn.Module):
    """`Â relu(Â X W_1) W_2`, where Â is the mean of the normalised adjacencies of the `chosen` views."""

    smoothed: Tensor

    def __init__(self, batch: GraphBatch, chosen: Sequence[int], x: Tensor, hidden: int, width: int) -> None:
        super().__init__()
        self.chosen = chosen
        self.register_buffer("smoothed", self.propagate(batch, x), persistent=False)
        self.first = nn.Parameter(nn.init.xavier_uniform_(torch.empty(x.shape[1], hidden)))
        self.second = nn.Parameter(nn.init.xavier_uniform_(torch.empty(hidden, width)))

    def propagate(self, batch: GraphBatch, h: Tensor) -> Tensor:
        return torch.stack([batch.views[v].normalised(h) for v in self.chosen]).mean(0)

    def forward(self, batch: GraphBatch, noise: float = 0.0) -> Tensor:
        hidden = (self.smoothed @ self.first).relu()
        if noise and self.training:
            hidden = hidden + noise * torch.randn_like(hidden)
        return self.propagate(batch, hidden @ self.second)

    def view_weights(self, batch: GraphBatch) -> Tensor:
        return torch.tensor([float(v in self.chosen) for v in range(len(batch.views))])


def named_view(batch: GraphBatch, name: str) -> int:
    require_choice("method.view", str(name), batch.view_names)
    return batch.view_names.index(str(name))
