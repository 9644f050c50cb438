"""Each bag as the mean and the maximum of every feature, under a Gaussian SVM."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from milviz._utils.arrays import Array, Matrix, gaussian_kernel, mean_squared_distance, row_blocks
from milviz._utils.memory import require_memory
from milviz.data.bags import Bags
from milviz.models.baselines.tuned import Scorer, TunedBaseline


class Pooling(TunedBaseline):
    GAMMAS = (1 / 16, 1 / 8, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
    COSTS = (0.3, 1.0, 3.0, 10.0, 100.0)

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        what = f"The kernel between {len(bags):,} bags"
        require_memory(16 * len(bags) ** 2, what, "Use fewer training bags.")
        return ()

    def _fit(self, bags: Bags, is_positive: Array, gamma: float, cost: float) -> Scorer:
        rows = pooled(bags)
        gamma /= mean_squared_distance(rows)
        svm = _svm(gaussian_kernel(rows, rows, gamma), is_positive, cost)

        def score(others: Bags) -> Array:
            theirs, blocks = pooled(others), row_blocks(len(others), len(bags))
            kernels = (gaussian_kernel(theirs[block], rows, gamma) for block in blocks)
            return np.concatenate([svm.decision_function(kernel) for kernel in kernels])

        return score

    def _grid_margins(self, bags: Bags, is_positive: Array, held: Bags) -> Iterator[Array]:
        rows, theirs = pooled(bags), pooled(held)
        for gamma in np.divide(self.GAMMAS, mean_squared_distance(rows)):
            gram, across = (gaussian_kernel(side, rows, gamma) for side in (rows, theirs))
            for cost in self.COSTS:
                yield _svm(gram, is_positive, cost).decision_function(across)


def pooled(bags: Bags) -> Matrix:
    """(bags, 2 × features): the means, then the maxima. Sparse bags stay sparse."""
    shares = 1 / bags.sizes[bags.bag_of_instance]
    means = sparse.csr_array((shares, np.arange(bags.n_instances), bags.offsets)) @ bags.instances
    if not bags.is_sparse:
        return np.hstack([means, bags.bag_max(bags.instances)])
    maxima = sparse.vstack([bag.max(axis=0).reshape(1, -1) for bag in bags])
    return sparse.csr_array(sparse.hstack([means, maxima]))


def _svm(gram: Array, is_positive: Array, cost: float) -> SVC:
    """C is in units of the bags' variance under the kernel, as for the graph methods."""
    return SVC(C=cost / max(1 - gram.mean(), 1e-6), kernel="precomputed").fit(gram, is_positive)
