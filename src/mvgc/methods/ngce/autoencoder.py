"""Eqs. 1 and 2: one view's autoencoder."""

import torch
from torch import Tensor, nn

from mvgc.ops.matrix import Matrix, unit_rows


class Autoencoder(nn.Module):
    """Two tanh layers each way. The first takes sparse input; the last gives only the columns asked for."""

    def __init__(self, width: int, hidden: int, latent: int, neutral_output: Tensor, identity: bool) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.empty(width, hidden).uniform_(-(width**-0.5), width**-0.5))
        self.first_bias = nn.Parameter(torch.zeros(hidden))
        self.to_latent = nn.Linear(hidden, latent)
        self.from_latent = nn.Linear(latent, hidden)
        self.last = nn.Linear(hidden, len(neutral_output))
        self.last.bias = nn.Parameter(neutral_output.clone())
        if identity:
            self._start_at_identity()

    def encode(self, x: Matrix | Tensor) -> Tensor:
        """Unit rows (N, latent), so that their products are the cosines of Eq. 3."""
        return unit_rows(self.to_latent((x @ self.first + self.first_bias).tanh()))

    def decode(self, z: Tensor, columns: Tensor | slice) -> Tensor:
        return nn.functional.linear(
            self.from_latent(z).tanh(), self.last.weight[columns], self.last.bias[columns]
        )

    def encoder_parameters(self) -> list[Tensor]:
        return [self.first, self.first_bias, *self.to_latent.parameters()]

    def decoder_parameters(self) -> list[Tensor]:
        return [*self.from_latent.parameters(), *self.last.parameters()]

    @torch.no_grad()
    def _start_at_identity(self) -> None:
        """Pass the first input columns through, by way of a rotation that keeps tanh nearly linear."""
        nn.init.orthogonal_(self.first)
        passed = self.first[: len(self.to_latent.weight)]
        self.to_latent.weight.zero_()[: len(passed)] = passed
        self.to_latent.bias.zero_()
        # A random decoder's gradients would scramble this start before the decoder had learnt anything.
        self.last.weight.zero_()
