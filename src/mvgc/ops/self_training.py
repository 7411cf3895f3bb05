"""Self-training on a sharpened Student-t assignment (Xie, Girshick and Farhadi 2016)."""

from torch import Tensor

from mvgc.ops.kmeans import squared_distances


def log_assignment(z: Tensor, centres: Tensor, freedom: float = 1.0) -> Tensor:
    """Log-probabilities (N, k), proportional to `(1 + |z - c|^2 / freedom) ^ -((freedom + 1) / 2)`."""
    return ((squared_distances(z, centres) / freedom).log1p() * (-(freedom + 1) / 2)).log_softmax(1)


def sharpened_target(log_assigned: Tensor) -> Tensor:
    """The assignment squared, divided by each cluster's mass and renormalised. It carries no gradient."""
    log_assigned = log_assigned.detach()
    return (2 * log_assigned - log_assigned.logsumexp(0)).softmax(1)


def self_training_loss(log_assigned: Tensor, target: Tensor | None = None) -> Tensor:
    """KL(target, assignment), as a mean over rows. The default target is the assignment, sharpened."""
    if target is None:
        target = sharpened_target(log_assigned)
    return (target.xlogy(target) - target * log_assigned).sum(1).mean()
