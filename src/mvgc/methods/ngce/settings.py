"""NGCE's settings and their valid ranges. `conf/method/ngce.yaml` explains each, and holds the defaults."""

import math
from dataclasses import dataclass

from mvgc.errors import require, require_between, require_choice, require_counts

JOINT_GRAPHS = ("continuous", "binarised", "adjacency")


@dataclass(frozen=True, kw_only=True)
class Settings:
    epochs: int
    lr: float
    encoder_lr: float
    weight_decay: float
    refresh_interval: int
    columns_per_step: int
    nodes_per_step: int
    training_nodes: int
    inputs: str
    target: str
    scale_features: bool
    start: str
    hidden: int
    latent: int
    input_dropout: float
    dropout: float
    joint_graph: str
    binarise_at: float
    similarity: str
    order: int
    normalisation: str
    activation: str
    unit_length: bool
    view_score: str
    rho: float
    mask: float
    neighbours: int
    contrast_from: int
    reconstruction_weight: float
    recovery_weight: float
    contrast_weight: float
    paper_scales: bool

    def __post_init__(self) -> None:
        require_choice("inputs", self.inputs, ["components", "features"])
        require_choice("target", self.target, ["components", "features"])
        require_choice("start", self.start, ["identity", "random"])
        require_choice("joint_graph", self.joint_graph, ["auto", *JOINT_GRAPHS])
        require_choice("similarity", self.similarity, ["codes", "features"])
        require_choice("normalisation", self.normalisation, ["length", "degree"])
        require_choice("activation", self.activation, ["none", "relu"])
        require_choice("view_score", self.view_score, ["cosine", "explained", "accuracy"])
        require_counts(0, contrast_from=self.contrast_from)
        require_counts(
            1, refresh_interval=self.refresh_interval, order=self.order, neighbours=self.neighbours
        )
        require_counts(1, columns_per_step=self.columns_per_step, nodes_per_step=self.nodes_per_step)
        require_counts(2, hidden=self.hidden, latent=self.latent, training_nodes=self.training_nodes)
        require_between(0, 0.99, input_dropout=self.input_dropout, dropout=self.dropout, mask=self.mask)
        require_between(0, 1, binarise_at=self.binarise_at)
        weights = ("reconstruction_weight", "recovery_weight", "contrast_weight")
        require_between(
            0, math.inf, rho=self.rho, encoder_lr=self.encoder_lr, **{w: getattr(self, w) for w in weights}
        )
        require(
            self.inputs == "components" or (self.start == "random" and not self.input_dropout),
            "inputs=features needs start=random and input_dropout=0.",
        )
        recovery_trains = (
            self.recovery_weight and self.similarity == "codes" and self.joint_graph != "adjacency"
        )
        require(
            self.reconstruction_weight
            or recovery_trains
            or (self.contrast_weight and not self.contrast_from),
            "These settings leave the first epochs without a loss. Set reconstruction_weight above 0.",
        )
