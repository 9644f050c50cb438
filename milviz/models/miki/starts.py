"""Step A1: the first labels of the instances. 0 is negative; 1..K are sub-concepts."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from milviz._utils.arrays import Array, Matrix, subsample
from milviz.data.bags import Bags

STARTS = ("all", "witness")
_MAX_CLUSTERED_ROWS = 5000


def first_labels(
    bags: Bags, is_positive: Array, distances: Array, bar: float, n_concepts: int, seed: int
) -> Array:
    """Clusters each positive bag's farthest instance, its witness, and any beyond the ``bar``."""
    is_beyond = is_positive[bags.bag_of_instance] & (distances > bar)
    rows = np.union1d(bags.bag_argmax(distances)[is_positive], np.flatnonzero(is_beyond))
    labels = np.zeros(bags.n_instances, dtype=int)
    labels[rows] = 1 + cluster(bags.instances[rows], n_concepts, seed)
    return labels


def cluster(rows: Matrix, count: int, seed: int, n_init: int = 3) -> Array:
    """k-means labels 0..k−1, with k at most ``count`` and none of them empty."""
    if sparse.issparse(rows):  # scikit-learn's k-means takes 32-bit indices only
        indices, indptr = (part.astype(np.int32) for part in (rows.indices, rows.indptr))
        rows = sparse.csr_array((rows.data, indices, indptr), shape=rows.shape)
    fitted_on = rows[subsample(np.arange(rows.shape[0]), _MAX_CLUSTERED_ROWS, seed)]
    model = KMeans(
        min(count, _distinct_rows(fitted_on, seed)), n_init=n_init, max_iter=50, random_state=seed
    )
    return np.unique(model.fit(fitted_on).predict(rows), return_inverse=True)[1]


def _distinct_rows(rows: Matrix, seed: int) -> int:
    """Counted along one random direction; k-means warns when asked for more clusters."""
    along = np.sort(rows @ np.random.default_rng(seed).normal(size=rows.shape[1]))
    return 1 + int((np.diff(along) > 1e-7 * np.abs(along).max()).sum())
