"""SVMs on explicit Gaussian-kernel features; the least-squares one holds folds out cheaply."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from milviz._utils import arrays
from milviz._utils.arrays import Array, Matrix, flushed, gaussian_kernel, row_blocks, times_narrow
from milviz._utils.threads import in_blocks, in_threads, joined_blocks
from milviz.data.bags import Bags
from milviz.models.miki.embedding import pool_by_bag
from milviz.models.miki.squared_hinge import SquaredHinge

MAX_HINGE_ROWS = 6000
_JITTER = 1e-6
_MANY_ROWS = 6000  # on more, each block of a Gram matrix is multiplied in the features' precision


@dataclass(frozen=True, eq=False)
class KernelSum:
    """x ↦ Σ coefᵢ exp(−γ‖x − landmarkᵢ‖²): all that is kept of a fitted machine."""

    landmarks: Matrix
    gamma: float
    coef: Array  # (landmarks, outputs)

    def __call__(self, rows: Matrix) -> Array:
        def outputs(block: slice) -> Array:
            return gaussian_kernel(rows[block], self.landmarks, self.gamma) @ self.coef

        return joined_blocks(outputs, rows.shape[0], len(self.coef))


@dataclass(frozen=True, eq=False)
class KernelMap:
    """Nyström features: their inner products are the kernel, exactly so among the landmarks."""

    landmarks: Matrix
    gamma: float

    @property
    def rank(self) -> int:
        return int(self.landmarks.shape[0])

    @cached_property
    def _whitening(self) -> Array:
        """Its product with a row of kernel values gives the features."""
        identity, points = np.eye(self.rank), self.landmarks.astype(float, copy=False)
        factor = cholesky(flushed(gaussian_kernel(points, points, self.gamma)) + _JITTER * identity)
        return flushed(solve_triangular(factor, identity))

    def features(self, rows: Matrix, *extra_columns: Array | float) -> Array:
        """(rows, rank + extra columns), in single precision to halve the largest array of a fit."""
        features = np.empty((rows.shape[0], self.rank + len(extra_columns)), dtype=np.float32)
        whitening = self._whitening.astype(self.landmarks.dtype, copy=False)

        def fill(block: slice) -> None:
            whitened = arrays.times_triangle(self._kernel(rows[block]), whitening)
            features[block, : self.rank] = flushed(whitened)

        list(in_blocks(fill, rows.shape[0], self.rank))
        for column, values in enumerate(extra_columns, self.rank):
            features[:, column] = values
        return features

    def bag_directions(self, bags: Bags, weights: Array, features: Array | None) -> Array:
        """Each bag's weighted mean of features, at unit length: the normalised set kernel's map."""
        sums, rank = np.zeros((len(bags), self.rank)), self.rank

        def weighted(at: slice) -> Array:
            values = self._kernel(bags.instances[at]) if features is None else features[at, :rank]
            return values * weights[at, None]

        pool_by_bag(bags, weighted, np.add, sums)
        return normalize(sums @ self._whitening if features is None else sums)

    def as_sum(self, coef: Array) -> KernelSum:
        """The function that has these coefficients on the first ``rank`` features."""
        return KernelSum(self.landmarks, self.gamma, self._whitening @ coef[: self.rank])

    def _kernel(self, rows: Matrix) -> Array:
        return flushed(gaussian_kernel(rows, self.landmarks, self.gamma))


class FoldedRidge:
    """Minimise Σ wᵢ‖Fᵢ β − targetᵢ‖² + λ‖β‖², on all rows and without each fold.

    The factors depend on the weights alone, so new targets cost only a few matrix products.
    """

    def __init__(self, features: Array, weights: Array, fold_of: Array, ridge: float) -> None:
        self.features, self.weights = features, weights
        self._folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
        self._used = [rows[weights[rows] > 0] for rows in self._folds]
        roots = np.sqrt(weights, dtype=features.dtype if len(features) > _MANY_ROWS else float)
        grams = list(in_threads(lambda at: arrays.weighted_gram(features, at, roots), self._used))
        total = sum(grams) + ridge * np.eye(features.shape[1])
        self._whole, *self._without = in_threads(
            arrays.factored, [total, *(total - g for g in grams)]
        )

    def fit(self, targets: Array) -> tuple[Array, Array]:
        """β for (rows, outputs) targets, and each row's output from the fit without its fold."""
        weighted, held_out = targets * self.weights[:, None], np.empty(targets.shape)

        def moment(rows: Array) -> Array:
            parts = (times_narrow(self.features[at].T, weighted[at]) for at in self._parts(rows))
            return sum(parts, np.zeros((self.features.shape[1], targets.shape[1])))

        def predict(fold: int) -> None:
            coef = cho_solve(self._without[fold], total - moments[fold], check_finite=False)
            for part in self._parts(self._folds[fold]):
                held_out[part] = times_narrow(self.features[part], coef)

        moments = list(in_threads(moment, self._used))
        total = sum(moments)
        list(in_threads(predict, range(len(moments))))
        return cho_solve(self._whole, total, check_finite=False), held_out

    def _parts(self, rows: Array) -> list[Array]:
        return [rows[block] for block in row_blocks(len(rows), self.features.shape[1])]


class HingeMachine:
    """Weighted SVMs, one against the rest, judged on their own rows. The last feature must be 1.

    Above `MAX_HINGE_ROWS` the Gram matrix is too large, and the loss is the squared hinge.
    """

    def __init__(self, features: Array, weights: Array, C: float) -> None:
        self.features, self._C = features, C
        self._rows = np.flatnonzero(weights > 0)
        self._weights, self._squared = weights[self._rows], None
        if len(self._rows) > MAX_HINGE_ROWS:
            self._squared = SquaredHinge(features[self._rows], self._weights)
        else:
            self._used = features[self._rows].astype(float)
            self._gram = self._used @ self._used.T

    def fit(self, targets: Array) -> tuple[Array, Array]:
        if self._squared:
            coef = self._squared.fit(targets[self._rows])
        else:
            coef = np.column_stack([self._one(target[self._rows] > 0) for target in targets.T])
        return coef, times_narrow(self.features, coef).astype(float)

    def _one(self, is_member: Array) -> Array:
        svm = SVC(C=self._C, kernel="precomputed")
        svm.fit(self._gram, is_member, sample_weight=self._weights)
        coef = svm.dual_coef_[0] @ self._used[svm.support_]
        coef[-1] += svm.intercept_[0]
        return coef
