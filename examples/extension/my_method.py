"""A method from outside the package: a linear map under which linked nodes come out alike."""

import torch

from mvgc.methods.base import Method
from mvgc.ops.matrix import unit_rows


class Agreement(Method):
    def __init__(self, epochs, lr, components):
        super().__init__(epochs, lr)
        self.components = components

    def prepare(self, batch):
        self.x = batch.components(self.components)
        self.linear = torch.nn.Linear(self.x.shape[1], self.x.shape[1], bias=False)

    def embed(self, batch):
        z = unit_rows(self.linear(self.x))
        return z + sum(view.normalised(z) for view in batch.views)

    def training_step(self, batch, _):
        z = unit_rows(self.linear(self.x))
        agreement = sum((z * view.normalised(z)).sum(1).mean() for view in batch.views)
        # Without this term every node would get the same row.
        collapse = (z.T @ z / len(z)).square().sum()
        return self.objective(disagreement=-agreement / len(batch.views), collapse=collapse)
