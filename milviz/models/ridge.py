"""Kernel ridge regression with a free intercept, which an outcome takes in place of an SVM.

It minimises Σ (y − f − b)² + ‖f‖² / C. With the centred kernel K, its coefficients are G y, where
G is the inverse of K + I / C among the vectors that sum to 0.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from milviz._utils.arrays import Array, Matrix, column_variances

RIDGE_COSTS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1e3)  # over the variance of the bags


def ridge_fits(gram: Array, values: Array, costs: Sequence[float]) -> Iterator[tuple[Array, float]]:
    """For each C: a prediction is the kernel to these bags @ the coefficients + the intercept."""
    for _, coef in _solutions(gram, values, costs):
        yield coef, float(np.mean(values - gram @ coef))


def ridge_losses(
    gram: Array, values: Array, folds: Sequence[tuple[Array, Array]], costs: Sequence[float]
) -> Array:
    """For each C, the squared error summed over the held-out bags.

    A fold's errors solve G[fold, fold] e = coef[fold] exactly, so that no fold needs a refit.
    """
    return np.array(
        [
            sum((np.linalg.solve(root[at] @ root[at].T, coef[at]) ** 2).sum() for _, at in folds)
            for root, coef in _solutions(gram, values, costs)
        ]
    )


def _solutions(gram: Array, values: Array, costs: Sequence[float]) -> Iterator[tuple[Array, Array]]:
    """For each C, a root of G and the coefficients."""
    means = gram.mean(axis=0, dtype=float)
    variances, axes = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    axes -= axes.mean(axis=0)
    for cost in costs:
        root = axes / np.sqrt(variances.clip(0) + 1 / cost)
        yield root, root @ (values @ root)


def trend_weight(gram: Array, means: Matrix) -> float:
    """What the linear kernel on the bags' means needs as a factor, to vary as much as ``gram``.

    Away from the training bags a Gaussian kernel falls back to their mean. A trend goes on.
    """
    spread = float(column_variances(means).sum())
    return float(gram.diagonal().mean() - gram.mean()) / spread if spread > 1e-12 else 0.0
