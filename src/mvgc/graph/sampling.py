"""Parts of a graph, and random graphs like it."""

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components

from mvgc.graph.operators import Adjacency
from mvgc.graph.views import SharedEntity, View, without_diagonal
from mvgc.ops.randomness import CPU, permutation, stream

MAX_HOPS = 3


def snowball(views: list[Adjacency], size: int) -> np.ndarray:
    """`size` nodes, in order: random seeds, then their neighbours in any view, and so on outwards."""
    degrees = sum(view.degrees for view in views)
    assert isinstance(degrees, torch.Tensor)
    # Enough seeds that every region is met, however dense the graph.
    n_seeds = int(size / min(1 + float(degrees.mean()), 20))
    rank = permutation(len(degrees), degrees.device)
    reached = rank < n_seeds
    for _ in range(MAX_HOPS):
        rank += len(rank) * ~reached
        for pull in [view.product(reached.float()[:, None])[:, 0] for view in views]:
            reached |= pull > 1e-6
    return rank.topk(size, largest=False).indices.sort().values.cpu().numpy()


def thinned(view: View, degree: int) -> View:
    """A dense view, sampled down to about `degree` edges a node. It is unchanged in expectation."""
    if isinstance(view, SharedEntity) or view.nnz <= 2 * degree * view.shape[0]:
        return view
    upper, counts = sp.triu(view).tocoo(), np.diff(view.indptr).astype(np.float32)
    chance = np.minimum(1, degree / 2 * (1 / counts[upper.row] + 1 / counts[upper.col]))
    kept = torch.rand(upper.nnz, generator=stream()).numpy() < chance
    upper = sp.csr_array(
        (upper.data[kept] / chance[kept], (upper.row[kept], upper.col[kept])), shape=view.shape
    )
    return upper + upper.T


def rewired(view: View) -> View:
    """Random edges between nodes of about the same degrees."""
    if isinstance(view, SharedEntity):
        links = view.incidence.tocoo()
        entities = links.col[permutation(links.nnz, CPU).numpy()]
        return SharedEntity(sp.csr_array((links.data, (links.row, entities)), shape=links.shape))
    upper = sp.triu(view).tocoo()
    ends = np.concatenate(upper.coords)[permutation(2 * upper.nnz, CPU).numpy()].reshape(2, -1)
    edges = sp.csr_array((upper.data, tuple(ends)), shape=view.shape)
    return without_diagonal(edges.maximum(edges.T))


def outside_stray_components(views: list[View]) -> np.ndarray:
    """The nodes whose connected component, in all views together, exceeds the root of the largest's size."""
    n_nodes = views[0].shape[0]
    edges = sum(
        (view for view in views if not isinstance(view, SharedEntity)), sp.csr_array((n_nodes, n_nodes))
    )
    # Entities join the graph as further nodes.
    graph = sp.hstack(
        [edges, *(view.incidence for view in views if isinstance(view, SharedEntity))], format="csr"
    )
    graph.resize(graph.shape[1], graph.shape[1])
    component = connected_components(graph, directed=False)[1][:n_nodes]
    sizes = np.bincount(component)
    return np.flatnonzero(sizes[component] ** 2 > sizes.max())
