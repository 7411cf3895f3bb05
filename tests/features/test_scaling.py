import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from mvgc import MultiViewGraph
from mvgc.data.batch import GraphBatch
from mvgc.features.components import principal_components
from mvgc.features.scaling import column_variances, fit_scaler
from mvgc.ops.matrix import Matrix


def scale(x):
    return fit_scaler(x).transform(x)


def test_counts_get_sublinear_tf_idf():
    counts = np.random.default_rng(0).poisson(0.3, (50, 12)).astype(np.float32)
    counts[0] = 0
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    np.testing.assert_allclose(scale(counts).toarray(), expected, atol=1e-6)


def test_real_values_get_standard_scores():
    x = (np.random.default_rng(0).normal(size=(50, 3)) * [1e3, 1, 0] + [5e4, 0, 7]).astype(np.float32)
    np.testing.assert_allclose(scale(x), StandardScaler().fit_transform(x), atol=1e-4)


def test_balanced_blocks_count_equally():
    rng = np.random.default_rng(0)
    blocks = {"a": 100 * rng.random((40, 2)), "b": sp.csr_array(rng.random((40, 9)))}
    joined = GraphBatch(MultiViewGraph(features=blocks)).scaled_features
    variances = column_variances(joined)
    assert (variances[:2].sum(), variances[2:].sum()) == pytest.approx((1, 1), abs=1e-4)


@pytest.mark.parametrize("width", [10, 300])
def test_principal_components_match_scikit_learn(width):
    rng = np.random.default_rng(0)
    x = (rng.random((400, width)) < 0.05) * (1 + 30 / np.arange(1, width + 1))
    found = principal_components(Matrix(sp.csr_array(x)), 3).numpy()
    np.testing.assert_allclose(abs(found), abs(PCA(3, svd_solver="full").fit_transform(x)), atol=2e-3)
