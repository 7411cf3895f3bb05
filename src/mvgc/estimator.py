"""Every method as a scikit-learn estimator."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from mvgc.errors import require, require_counts
from mvgc.experiment.catalogue import build_method, settings
from mvgc.fit import fit
from mvgc.graph.convert import as_graph


class GraphClusterer(ClusterMixin, BaseEstimator):
    """Clusters the nodes of a multi-view graph, exactly as the command line does with `preset=none`.

    It prints nothing, writes no files, and leaves its input and the global random state alone.

    Args:
        method: A method's name, such as "ccarl", "ngce" or "auto", or the path of a method's YAML file.
        n_clusters: A number, or "auto" to choose one. None takes the graph's, or "auto" if it states none.
        random_state: The seed, or a NumPy generator to draw one from. None gives a fresh seed each time.
        method_params: Changes to the method's settings, such as `{"epochs": 100}`.
        accelerator: "cpu", "gpu", or "auto" for a GPU if there is one.

    Attributes:
        labels_: Each node's cluster. Clusters are numbered from the largest down.
        node_ids_: The nodes' ids, in the order of `labels_`.
        confidence_: 1 minus the distance to a node's own centre over that to the next nearest.
        embedding_: One row per node.
        view_weights_: View to share, summing to 1; None if the method has no such notion.
        n_clusters_: The number of clusters that was used.
        n_clusters_evidence_: If that number was chosen, one row of scores per candidate; otherwise None.
        metrics_: The label-free scores and, if the graph has labels, those against them.
        history_: One row of losses and readings per epoch.

    >>> triangles = np.kron(np.eye(2), np.ones((3, 3)))
    >>> labels = GraphClusterer(method="kmeans", n_clusters=2).fit_predict(triangles)
    >>> (labels == labels[0]).tolist()
    [True, True, True, False, False, False]
    """

    def __init__(
        self,
        method: str | Path = "ccarl",
        n_clusters: int | str | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        *,
        method_params: Mapping[str, Any] | None = None,
        accelerator: str = "auto",
    ) -> None:
        self.method = method
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.method_params = method_params
        self.accelerator = accelerator

    def fit(self, X: Any, y: None = None, features: Any = None) -> "GraphClusterer":
        """Cluster the nodes of `X`. `y` is ignored.

        Args:
            X: A `MultiViewGraph`; a NetworkX or PyTorch Geometric graph; one view, or a mapping or list of
                views, in any form that `MultiViewGraph` takes; or a table that is not square, whose rows
                are then linked to their nearest neighbours.
            features: The nodes' features, if `X` holds only views.
        """
        require(
            isinstance(self.method, str | Path),
            f"method must be a name or the path of a YAML file, not {self.method!r}.",
        )
        method = build_method(settings("method", self.method, self.method_params))
        files = settings("dataset", "files")
        graph = as_graph(X, features, files["neighbours"], files["seed"])
        n_clusters = (graph.n_clusters or "auto") if self.n_clusters is None else self.n_clusters
        result = fit(graph, method, n_clusters, self._seed(), accelerator=self.accelerator)
        self.labels_ = result.labels
        self.node_ids_ = graph.node_ids.copy()
        self.confidence_ = result.confidence
        self.embedding_ = result.embedding
        self.view_weights_ = result.view_weights
        self.n_clusters_ = result.n_clusters
        self.n_clusters_evidence_ = result.n_clusters_evidence
        self.metrics_ = result.metrics
        self.history_ = result.history
        return self

    def set_params(self, **params: Any) -> "GraphClusterer":
        """Also takes one of the method's settings as `method_params__epochs`, as parameter grids need."""
        prefix = "method_params__"
        own = {key.removeprefix(prefix): params.pop(key) for key in list(params) if key.startswith(prefix)}
        super().set_params(**params)
        if own:
            self.method_params = {**(self.method_params or {}), **own}
        return self

    def _seed(self) -> int:
        state = self.random_state
        if isinstance(state, np.random.RandomState):
            return int(state.randint(2**31 - 1))
        if state is None or isinstance(state, np.random.Generator):
            return int(np.random.default_rng(state).integers(2**31 - 1))
        require_counts(0, random_state=state)
        return int(state)
