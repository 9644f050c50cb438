"""Each bag as the mean and the maximum of every feature, under a Gaussian SVM."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, gaussian_kernel, mean_squared_distance
from milviz._utils.memory import require_memory
from milviz.data.bags import Bags
from milviz.models.baselines.support import SupportVectors
from milviz.models.baselines.tuned import Grid, TunedBaseline
from milviz.models.ridge import RIDGE_COSTS, ridge_fits
from milviz.models.tuning import fit_svm


class Pooling(TunedBaseline):
    TITLE, DESCRIPTION = "Mean-and-max pooling", "An SVM on each feature's mean and max."
    GAMMAS = (1 / 16, 1 / 8, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
    COSTS = (0.3, 1.0, 3.0, 10.0, 100.0)  # in units of the bags' variance under the kernel
    REGRESSES = True

    @property
    def _costs(self) -> Grid:
        return RIDGE_COSTS if self.units_ else self.COSTS

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        what = f"The kernel between {len(bags):,} bags"
        require_memory(16 * len(bags) ** 2, what, "Use fewer training bags.")
        return ()

    def _fits(
        self, bags: Bags, targets: Array, gammas: Grid, costs: Grid
    ) -> Iterator[SupportVectors]:
        rows = pooled(bags)
        for gamma in np.divide(gammas, mean_squared_distance(rows)):
            gram = gaussian_kernel(rows, rows, gamma)
            own = np.divide(costs, max(1 - gram.mean(), 1e-6)).tolist()
            if self.units_:
                yield from (SupportVectors(rows, gamma, *f) for f in ridge_fits(gram, targets, own))
            else:
                yield from (SupportVectors.of(fit_svm(gram, targets, c), rows, gamma) for c in own)

    def _margins(self, terms: tuple, bags: Bags) -> Array:
        return SupportVectors(*terms).margins(pooled(bags))


def pooled(bags: Bags) -> Matrix:
    """(bags, 2 × features): the means, then the maxima. Sparse bags stay sparse."""
    parts = [bag_means(bags), bag_maxima(bags)]
    return sparse.hstack(parts, format="csr") if bags.is_sparse else np.hstack(parts)


def bag_means(bags: Bags) -> Matrix:
    shares = 1 / bags.sizes[bags.bag_of_instance]
    return sparse.csr_array((shares, np.arange(bags.n_instances), bags.offsets)) @ bags.instances


def bag_maxima(bags: Bags) -> Matrix:
    if not bags.is_sparse:
        return bags.bag_max(bags.instances)
    entries = bags.instances.tocoo()
    cells = bags.bag_of_instance[entries.row] * bags.n_features + entries.col
    cells, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    owners, columns = np.divmod(cells, bags.n_features)
    maxima = np.where(counts < bags.sizes[owners], 0.0, -np.inf)  # an absent entry is a 0
    np.maximum.at(maxima, which, entries.data)
    return sparse.csr_array((maxima, (owners, columns)), shape=(len(bags), bags.n_features))
