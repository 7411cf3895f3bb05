"""Choose the number of clusters without labels."""

from mvgc.data.batch import GraphBatch
from mvgc.graph.cuts import block_weights, modularity
from mvgc.graph.smoothing import smooth
from mvgc.ops.kmeans import kmeans
from mvgc.ops.matrix import unit_rows


def choose_n_clusters(batch: GraphBatch) -> tuple[int, list[dict[str, float]]]:
    """The chosen number, and one row of evidence per candidate."""
    x = unit_rows(batch.components(64))
    z = unit_rows(sum(smooth(view.normalised, x, 4, 0.2) for view in batch.views))
    evidence = []
    for k in range(2, min(12, batch.n_nodes) + 1):
        labels = kmeans(z, k).labels
        score = sum(float(modularity(block_weights(view, labels, k))) for view in batch.views)
        evidence.append({"n_clusters": k, "score": score})
    return int(max(evidence, key=lambda row: row["score"])["n_clusters"]), evidence
