"""k-means, with all restarts in one batch."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from mvgc.ops.matrix import row_blocks, sample_rows, squared_lengths
from mvgc.ops.precision import full_precision
from mvgc.ops.randomness import stream

# Restarts compete on a sample of this size; the winner is then refined on every row.
SEARCH_ROWS = 20_000
REFINE_STEPS = 3
# With many clusters, restarts end up alike and each is costly, so they share this many centres.
CENTRE_BUDGET = 400
TOLERANCE = 1e-5


class Partition(NamedTuple):
    labels: Tensor  # (N,)
    centres: Tensor  # (k, d)


@full_precision
@torch.no_grad()
def kmeans(x: Tensor, k: int, restarts: int = 10, steps: int = 100, start: Tensor | None = None) -> Partition:
    """Minimise the squared distance from the rows of `x` (N, d) to the nearest of `k` centres.

    Lloyd's algorithm, from `restarts` greedy k-means++ seedings or from the centres `start`.
    """
    sample = x[sample_rows(len(x), max(SEARCH_ROWS, 100 * k), x.device)]
    # Centring keeps the expanded form of the distance accurate in float32.
    mean = sample.mean(0)
    sample = sample - mean
    restarts = max(1, min(restarts, CENTRE_BUDGET // k))
    seeds = _seed(sample, k, restarts) if start is None else (start - mean)[None]
    candidates, inertia = _lloyd(sample, seeds, steps)
    centres = candidates[inertia.argmin()] + mean
    for _ in range(REFINE_STEPS if len(sample) < len(x) else 0):
        centres = cluster_means(x, nearest_centre(x, centres), k, fallback=centres)
    return Partition(nearest_centre(x, centres), centres)


def nearest_centre(x: Tensor, centres: Tensor) -> Tensor:
    mean = centres.mean(0)
    shifted = centres - mean
    offset = shifted.square().sum(1) / 2 + shifted @ mean
    blocks = row_blocks(len(x), len(centres))
    return torch.cat([torch.addmm(offset, x[rows], shifted.T, alpha=-1).argmin(1) for rows in blocks])


@full_precision
def cluster_means(x: Tensor, labels: Tensor, k: int, fallback: Tensor | None = None) -> Tensor:
    """The mean row of each cluster (k, d); an empty cluster gets its row of `fallback`, or zeros."""
    sums, sizes = x.new_zeros(k, x.shape[1]), x.new_zeros(k, 1)
    for rows in row_blocks(len(x), k):
        members = indicators(labels[rows], k).to(x.dtype).T
        sums, sizes = sums + members @ x[rows], sizes + members.sum(1, keepdim=True)
    means = sums / sizes.clamp_min(1)
    return means if fallback is None else torch.where(sizes > 0, means, fallback)


def explained_variance(x: Tensor, labels: Tensor, k: int) -> Tensor:
    """The share of the variance of `x` that lies between the clusters."""
    between = (
        torch.bincount(labels, minlength=k).to(x.dtype) @ (cluster_means(x, labels, k) - x.mean(0)).square()
    )
    return between.sum() / (len(x) * x.var(0, correction=0).sum()).clamp_min(1e-12)


def indicators(labels: Tensor, k: int) -> Tensor:
    """One-hot rows (N, k), as floats."""
    return torch.zeros(len(labels), k, device=labels.device).scatter_(1, labels[:, None], 1.0)


@full_precision
def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between the rows of `a` (n, d) and of `b` (m, d): (n, m)."""
    return torch.addmm(squared_lengths(b).T, a, b.T, alpha=-2).add_(squared_lengths(a)).relu_()


def _seed(x: Tensor, k: int, restarts: int) -> Tensor:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007): (restarts, k, d)."""
    each, random = torch.arange(restarts, device=x.device), stream(x.device)
    chosen = [torch.randint(len(x), (restarts,), generator=random, device=x.device)]
    lengths = x.square().sum(1)

    def distances_from(rows: Tensor) -> Tensor:
        return (x[rows] @ x.T).mul_(-2).add_(lengths).add_(lengths[rows][..., None]).clamp_min_(0)

    closest = distances_from(chosen[0])
    for _ in range(1, k):
        trials = torch.multinomial(closest + 1e-30, 2 + int(math.log(k)), replacement=True, generator=random)
        distances = torch.minimum(distances_from(trials), closest[:, None])
        best = distances.sum(2).argmin(1)
        closest = distances[each, best]
        chosen.append(trials[each, best])
    return x[torch.stack(chosen, 1)]


def _lloyd(x: Tensor, centres: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """The centres (restarts, k, d) at convergence, and each restart's inertia up to a constant."""
    centres = centres.clone()
    inertia = x.new_zeros(len(centres))
    settled = TOLERANCE * x.square().mean()
    active = torch.arange(len(centres), device=x.device)
    for _ in range(steps):
        current = centres[active]
        flat = current.flatten(0, 1)
        cost = torch.addmm(flat.square().sum(1, keepdim=True), flat, x.T, alpha=-2).view(
            len(active), -1, len(x)
        )
        lowest = cost.amin(1, keepdim=True)
        # Comparing with the minimum is vectorised, where argmin over a short axis is not.
        members = cost.eq_(lowest)
        sizes = members.sum(2, keepdim=True)
        moved = torch.where(sizes > 0, members @ x / sizes.clamp_min(1), current)
        centres[active], inertia[active] = moved, lowest.sum((1, 2))
        active = active[(moved - current).square().sum((1, 2)) > settled]
        if not len(active):
            break
    return centres, inertia
