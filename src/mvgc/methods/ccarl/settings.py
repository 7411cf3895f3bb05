"""CCARL's settings and their valid ranges. `conf/method/ccarl.yaml` explains each, and holds the defaults."""

import math
from dataclasses import dataclass

from mvgc.errors import require, require_between, require_choice, require_counts


@dataclass(frozen=True, kw_only=True)
class Settings:
    epochs: int
    optimiser: str
    lr: float
    weight_decay: float
    nodes_per_step: int
    encoder: str
    hidden: int
    latent: int
    hops: int
    keep: float | str
    dropout: float
    unit_length: bool
    anchors: int | None
    anchor_start: str
    anchor_marginal: str
    temperature: float
    alpha: float
    epsilon: float
    balance_terms: bool
    solver: str
    transport_steps: int
    sinkhorn_steps: int
    attention: bool
    attention_hidden: int
    self_training_weight: float
    self_training_from: int
    xi: float

    def __post_init__(self) -> None:
        require_choice("optimiser", self.optimiser, ["sgd", "adam"])
        require_choice("encoder", self.encoder, ["linear", "gcn"])
        require_choice("anchor_start", self.anchor_start, ["kmeans", "random"])
        require_choice("anchor_marginal", self.anchor_marginal, ["start", "uniform"])
        require_choice("solver", self.solver, ["matrix_free", "pot_entropic", "pot_conditional_gradient"])
        require_counts(0, hops=self.hops, self_training_from=self.self_training_from)
        require_counts(1, hidden=self.hidden, latent=self.latent, attention_hidden=self.attention_hidden)
        require_counts(1, transport_steps=self.transport_steps, sinkhorn_steps=self.sinkhorn_steps)
        require_counts(
            2, nodes_per_step=self.nodes_per_step, anchors=2 if self.anchors is None else self.anchors
        )
        require_between(0, 1, alpha=self.alpha, keep=0 if self.keep == "auto" else self.keep)
        require_between(0, 0.99, dropout=self.dropout)
        require_between(1e-4, 1e4, epsilon=self.epsilon, temperature=self.temperature, xi=self.xi)
        require_between(0, math.inf, self_training_weight=self.self_training_weight)
        require(self.hops or self.encoder == "linear", "encoder=gcn needs hops of at least 1.")
        require(self.alpha < 1 or self.solver != "pot_entropic", "solver=pot_entropic needs alpha below 1.")
