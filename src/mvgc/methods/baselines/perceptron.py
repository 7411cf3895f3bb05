"""The two-layer network that BMGC and DuaLGR use as encoder and as decoder."""

from torch import Tensor, nn

from mvgc.ops.randomness import Linear, dropout


class Perceptron(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, activation: nn.Module, drop: float) -> None:
        super().__init__()
        self.first, self.second = Linear(inputs, hidden), Linear(hidden, outputs)
        self.activation, self.drop = activation, drop

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.first(dropout(x, self.drop, self.training)))
        return self.second(dropout(hidden, self.drop, self.training))
