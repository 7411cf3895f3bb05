"""Whether a search found more than it finds in noise of the same shape."""

import math
from collections.abc import Callable, Iterable
from statistics import fmean, stdev

import torch
from torch import Tensor

from mvgc.features.space import NARROW, rotated
from mvgc.graph.blocks import Block
from mvgc.graph.operators import as_operator, degree_scale, scaled_sum
from mvgc.graph.sampling import rewired
from mvgc.graph.views import View
from mvgc.ops.decomposition import eigenpairs
from mvgc.ops.matrix import to_tensor
from mvgc.ops.randomness import CPU, permutation, stream
from mvgc.selection.embeddings import Embedding
from mvgc.selection.search import NOISE, SAMPLE, Search

# The draws stop once one does as well as the data. One is enough if points do this many times better.
DRAWS, PLAINLY_BETTER = 8, 4.0
STANDARD_DEVIATIONS = 3.0
FEW_NODES, NOISE_NODES = 100, 1000
# Under this score there are no clusters, however little the noise scores.
NOTHING = NOISE / 2
SHUFFLES, FEW_VALUES, MOST_FEATURES = 30, 12, 500


def views_beat_chance(search: Search) -> bool:
    """Whether the views' second eigenvalue stands out from those of random edges with the same degrees."""
    if len(search.embedding.z) > SAMPLE:
        return _best(search) > NOISE

    def second_eigenvalue(sources: Iterable[View]) -> float:
        views = list(map(as_operator, sources))
        step = scaled_sum(views, [degree_scale(view, 1) / math.sqrt(len(views)) for view in views])
        return float(eigenpairs(step, views[0].degrees, 8, both_signs=True)[0][1])

    return _stands_out(
        second_eigenvalue(search.sources), lambda: second_eigenvalue(map(rewired, search.sources))
    )


def points_beat_chance(search: Search) -> bool:
    """The noise is uniform, which of all shapes with one peak is the easiest to cut."""
    z, k = search.z, search.k
    size = min(
        len(z), max(NOISE_NODES, 10 * max(search.levels, key=lambda count: search.levels[count].score))
    )
    spreads = z.std(0) if z.shape[1] <= NARROW else 1

    def score(points: Tensor) -> float:
        return _best(Search(Embedding(rotated(points), []), [], torch.arange(size), k))

    def of_noise() -> float:
        return score(torch.rand(size, z.shape[1], generator=stream()) * spreads)

    if (seen := _best(search)) < NOTHING:
        return False
    if len(z) > FEW_NODES and seen > max(PLAINLY_BETTER * of_noise(), NOISE):
        return True
    # Scores vary with the number of nodes.
    return _stands_out(score(z[permutation(len(z), CPU)[:size]]) if size < len(z) else seen, of_noise)


def columns_beat_chance(search: Search, blocks: Iterable[Block]) -> bool:
    """Categories make perfect clusters in any table. They count only if something goes with them."""
    if not points_beat_chance(search):
        return False
    rows, columns = search.sample[permutation(len(search.sample), CPU)[:NOISE_NODES]].numpy(), []
    for block in blocks:
        if block.values.shape[1] > MOST_FEATURES:
            return True
        columns += to_tensor(block.values[rows]).split(block.widths or 1, 1)
    amounts = [x for x in columns if x.shape[1] == 1 and len(x.unique()) > FEW_VALUES]
    texts = [x for x in columns if ((x != 0).sum(1) > 1).any()]
    if texts or len(amounts) == len(columns) or _depend_on_each_other(columns):
        return True
    alone = amounts and Search(
        Embedding(rotated(torch.cat(amounts, 1)), []), [], torch.arange(len(rows)), None
    )
    return bool(alone and points_beat_chance(alone))


def _depend_on_each_other(columns: list[Tensor]) -> bool:
    def covariation(shuffled: bool) -> float:
        x = torch.cat([x[permutation(len(x), CPU)] if shuffled else x for x in columns], 1)
        x = x - x.mean(0)
        return float((x.T @ x).double().square().sum())

    by_chance = [covariation(shuffled=True) for _ in range(SHUFFLES)]
    # Sums of squares have a long tail, and with one column they differ by rounding alone.
    margin = 2 * STANDARD_DEVIATIONS * stdev(by_chance) + 1e-4 * fmean(by_chance)
    return covariation(shuffled=False) > fmean(by_chance) + margin


def _stands_out(seen: float, of_noise: Callable[[], float]) -> bool:
    scores = [of_noise()]
    while len(scores) < DRAWS and seen > max(scores):
        scores.append(of_noise())
    return seen > max(scores) and seen > fmean(scores) + STANDARD_DEVIATIONS * stdev(scores)


def _best(search: Search) -> float:
    return max(level.score for level in search.all_levels.values())
