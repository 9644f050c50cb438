"""uLSIF: the ratio of two densities, estimated without estimating either.

Kanamori, Hido and Sugiyama, JMLR 2009; the relative form is from Yamada et al., 2011.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import (
    Array,
    Matrix,
    column_variances,
    flushed,
    gaussian_kernel,
    mean_squared_distance,
    row_blocks,
    squared_distances,
    stack_rows,
    to_dense,
)
from milviz._utils.errors import InputError, check_count, check_positive
from milviz._utils.folds import seed_of
from milviz._utils.threads import in_threads, own_threads

WIDTHS = (0.1, 0.15, 0.22, 0.33, 0.5, 0.75, 1.1, 1.7, 3.0)
RIDGES = (1e-3, 1e-2, 1e-1, 1.0, 10.0)
MIN_ROWS = 5
MAX_SELECTION_ROWS = 2000
_LEAST_OVERLAP = 1e-3
_RELATIVE_FOLDS = 5
_TINY = 1e-60


class ULSIF(BaseEstimator):
    """Estimate w = p_test / p_train as a sum of Gaussian kernels on test points.

    It minimises mean_train(w²)/2 − mean_test(w) + λ‖α‖²/2 and clips α at 0. Width and λ are chosen
    by the held-out value of that loss, on at most 2,000 rows a side.

    Parameters
    ----------
    widths : candidates for σ, as multiples of the root mean squared distance between rows.
    ridges : candidates for λ.
    n_centers : the most test points that carry a kernel.
    relative : a in [0, 1). Estimate p_test / (a·p_test + (1−a)·p_train), which is at most 1/a.
    standardize : divide each column by its spread, so that no column's unit matters.
    random_state : seed for the centres and the order of rows.

    Attributes
    ----------
    width_, ridge_ : the chosen candidates.
    losses_ : (widths, ridges) held-out loss of every candidate.
    fallback_ : None, or the reason why every weight is 1.
    """

    def __init__(
        self,
        *,
        widths: Sequence[float] = WIDTHS,
        ridges: Sequence[float] = RIDGES,
        n_centers: int = 100,
        relative: float = 0.0,
        standardize: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.widths = widths
        self.ridges = ridges
        self.n_centers = n_centers
        self.relative = relative
        self.standardize = standardize
        self.random_state = random_state

    @own_threads()
    def fit(self, train_rows: Matrix, test_rows: Matrix) -> "ULSIF":
        """Fit on (m, features) training rows and (n, features) test rows."""
        self._check_settings()
        train = _checked_rows(train_rows, "training rows")
        test = _checked_rows(test_rows, "test rows", train.shape[1])
        self.n_features_in_ = train.shape[1]
        self.fallback_: str | None = None
        if min(train.shape[0], test.shape[0]) < MIN_ROWS:
            self.fallback_ = f"one side has fewer than {MIN_ROWS} points"
            return self

        rng = np.random.default_rng(seed_of(self.random_state))
        train_part, test_part = (
            rows[rng.permutation(rows.shape[0])[:MAX_SELECTION_ROWS]] for rows in (train, test)
        )
        self._fit_units(stack_rows([train_part, test_part]))
        train_part, test_part = self._scaled(train_part), self._scaled(test_part)
        self.centers_ = test_part[rng.permutation(test_part.shape[0])[: self.n_centers]]
        self._select(train_part, test_part)

        train_second, train_mean = self._moments(train)
        test_second, test_mean = self._moments(test, second=self.relative > 0)
        second = self.relative * test_second + (1 - self.relative) * train_second
        self.coef_ = _coefficients(second, test_mean, np.array([self.ridge_]))[:, 0]
        if train_mean @ self.coef_ < _LEAST_OVERLAP:
            self.fallback_ = "training and test do not overlap"
        return self

    def predict(self, rows: Matrix) -> Array:
        """The ratio at each row, shape (rows,)."""
        check_is_fitted(self)
        rows = _checked_rows(rows, "rows", self.n_features_in_)
        if self.fallback_:
            return np.ones(rows.shape[0])
        ratio = np.empty(rows.shape[0])
        for block in row_blocks(rows.shape[0], self.n_centers):
            ratio[block] = self._basis(rows[block]) @ self.coef_
        return np.minimum(ratio, 1 / self.relative) if self.relative else ratio

    def _check_settings(self) -> None:
        check_count("n_centers", self.n_centers)
        for name, candidates in (("widths", self.widths), ("ridges", self.ridges)):
            if np.ndim(candidates) != 1 or len(candidates) == 0:
                raise InputError(f"{name} must be a list of numbers above 0.")
            for candidate in candidates:
                check_positive(f"Each of {name}", candidate)
        if not 0 <= self.relative < 1:
            raise InputError(f"relative must be at least 0 and below 1, not {self.relative!r}.")

    def _fit_units(self, rows: Matrix) -> None:
        self.mean_ = None if sparse.issparse(rows) else rows.mean(axis=0)
        self.factor_ = np.ones(rows.shape[1])
        if self.standardize:
            spread = np.sqrt(column_variances(rows))
            varies = spread > 1e-9 * to_dense(abs(rows).max(axis=0)).ravel()
            self.factor_ = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
        self.factor_ /= np.sqrt(mean_squared_distance(self._scaled(rows)))

    def _scaled(self, rows: Matrix) -> Matrix:
        if self.mean_ is None:
            return sparse.csr_array(rows) @ sparse.diags_array(self.factor_)
        return (to_dense(rows) - self.mean_) * self.factor_

    def _select(self, train: Matrix, test: Matrix) -> None:
        ridges = np.asarray(self.ridges, dtype=float)
        distances = [squared_distances(rows, self.centers_) for rows in (train, test)]

        def losses(width: float) -> Array:
            on_train, on_test = (flushed(np.exp(-d / (2 * width**2)), _TINY) for d in distances)
            if self.relative:
                return relative_losses(on_train, on_test, ridges, self.relative)
            return leave_one_out_losses(on_train, on_test, ridges)

        self.losses_ = np.array(list(in_threads(losses, self.widths)))
        best = np.unravel_index(self.losses_.argmin(), self.losses_.shape)
        self.width_, self.ridge_ = float(self.widths[int(best[0])]), float(ridges[best[1]])

    def _basis(self, rows: Matrix) -> Array:
        return flushed(
            gaussian_kernel(self._scaled(rows), self.centers_, 0.5 / self.width_**2), _TINY
        )

    def _moments(self, rows: Matrix, second: bool = True) -> tuple[Array, Array]:
        """The means of φφᵀ and of φ."""
        n_rows, n_centers = rows.shape[0], self.centers_.shape[0]
        outer, total = np.zeros((n_centers, n_centers)), np.zeros(n_centers)
        for block in row_blocks(n_rows, n_centers):
            basis = self._basis(rows[block])
            total += basis.sum(axis=0)
            if second:
                outer += basis.T @ basis
        return outer / n_rows, total / n_rows


def leave_one_out_losses(train: Array, test: Array, ridges: Array) -> Array:
    """The exact leave-one-out loss for each ridge, from the basis functions' values on both sides.

    Row i of both sides is left out together. One eigendecomposition serves every ridge.
    """
    m, n = len(train), len(test)
    d, u = train[: min(m, n)], test[: min(m, n)]
    values, vectors = np.linalg.eigh(train.T @ train / m)
    d_rotated, z_rotated = d @ vectors, (n * test.mean(axis=0) - u) @ vectors
    d_squared, d_times_z = d_rotated**2, d_rotated * z_rotated
    losses = []
    for ridge in ridges:
        inverse = 1 / (np.maximum(values, 0) + ridge * (m - 1) / m)
        update = (d_times_z @ inverse) / (m - d_squared @ inverse)
        alpha = (z_rotated + d_rotated * update[:, None]) @ (vectors * inverse).T
        np.maximum(alpha, 0, out=alpha)
        on_train, on_test = (
            np.einsum("ij,ij->i", side, alpha) * (m - 1) / (m * (n - 1)) for side in (d, u)
        )
        losses.append(np.mean(on_train**2 / 2 - on_test))
    return np.array(losses)


def relative_losses(train: Array, test: Array, ridges: Array, a: float) -> Array:
    """The relative ratio has no closed leave-one-out form, so this holds out folds."""
    losses = np.zeros(len(ridges))
    for fold in range(_RELATIVE_FOLDS):
        d_out, u_out = (np.arange(len(side)) % _RELATIVE_FOLDS == fold for side in (train, test))
        d, u = train[~d_out], test[~u_out]
        second = a * u.T @ u / len(u) + (1 - a) * d.T @ d / len(d)
        alpha = _coefficients(second, u.mean(axis=0), ridges)
        on_train, on_test = train[d_out] @ alpha, test[u_out] @ alpha
        losses += (1 - a) * (on_train**2).mean(axis=0) / 2
        losses += (a * on_test**2 / 2 - on_test).mean(axis=0)
    return losses / _RELATIVE_FOLDS


def effective_size(weights: Array) -> float:
    """(Σw)² / Σw²: how many equally weighted items would carry as much information."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _coefficients(second: Array, mean: Array, ridges: Array) -> Array:
    """max(0, (H + λI)⁻¹h) for every λ, shape (centres, ridges)."""
    values, vectors = np.linalg.eigh(second)
    solved = vectors @ ((vectors.T @ mean)[:, None] / (np.maximum(values, 0)[:, None] + ridges))
    return np.maximum(solved, 0)


def _checked_rows(rows: Any, name: str, n_features: int | None = None) -> Matrix:
    try:
        rows = (sparse.csr_array if sparse.issparse(rows) else np.asarray)(rows, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {name} are not a table of numbers.") from None
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or n_features not in (None, rows.shape[1]):
        raise InputError(
            f"The {name} have shape {rows.shape}, not (rows, {n_features or 'features'})."
        )
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        column = np.flatnonzero(~np.isfinite(np.asarray(abs(rows).sum(axis=0)).ravel()))[0]
        raise InputError(f"The {name} have a missing (NaN) or infinite value in column {column}.")
    return rows
