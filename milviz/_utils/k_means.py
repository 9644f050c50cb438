"""k-means on rows of any number, dense or sparse."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from milviz._utils.arrays import Array, Matrix, subsample

_MAX_CLUSTERED_ROWS = 5000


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
