"""Array types, and the few operations that must treat dense and sparse rows alike."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cho_factor

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a 2-D ndarray or a CSR array; scipy.sparse ships no types

BLOCK_CELLS = 500_000
_STRIP = 100


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    """Rows of all parts in one matrix, sparse if any part is."""
    if any(sparse.issparse(part) for part in parts):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def to_dense(rows: Matrix) -> Array:
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Slices of rows, each small enough that a block of ``n_columns`` stays cheap."""
    step = max(1, BLOCK_CELLS // max(1, n_columns))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def squared_norms(rows: Matrix) -> Array:
    if sparse.issparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(a: Matrix, b: Matrix) -> Array:
    """All squared Euclidean distances, shape (len(a), len(b)).

    It expands the square, so dense rows should lie near the origin, as `FeatureSpace` leaves them.
    """
    if sparse.issparse(a) or sparse.issparse(b) or min(len(a), len(b)) < 2 * a.shape[1]:
        distances = to_dense((-2 * a) @ b.T if a.shape[0] <= b.shape[0] else a @ (-2 * b).T)
        distances += squared_norms(a)[:, None]
        distances += squared_norms(b)
    else:  # for narrow rows, two more columns cost less than two passes over the result
        left = np.column_stack([-2 * a, squared_norms(a), np.ones(len(a), a.dtype)])
        distances = left @ np.column_stack([b, np.ones(len(b), b.dtype), squared_norms(b)]).T
    return np.maximum(distances, 0, out=distances)


def gaussian_kernel(a: Matrix, b: Matrix, gamma: float) -> Array:
    """exp(−γ‖a − b‖²) for all pairs."""
    kernel = squared_distances(a, b)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


def flushed(values: Array, below: float = 1e-15) -> Array:
    """Zeroes tiny values, whose denormal products slow a matrix product many times over."""
    values[np.abs(values) < below] = 0
    return values


def times_triangle(rows: Array, upper: Array) -> Array:
    """``rows @ upper``, with most of the triangle's zeros left out."""
    ends = range(_STRIP, len(upper) + _STRIP, _STRIP)
    return np.hstack([rows[:, :end] @ upper[:end, end - _STRIP : end] for end in ends])


def times_narrow(rows: Array, columns: Array) -> Array:
    """``rows @ columns`` in the rows' precision. BLAS is quicker on 8 columns than on 7."""
    width = columns.shape[1]
    padded = np.zeros((len(columns), width if width < 3 else width + -width % 4), rows.dtype)
    padded[:, :width] = columns
    return (rows @ padded)[:, :width]


def weighted_gram(features: Array, rows: Array, roots: Array) -> Array:
    """Σ rootᵢ² FᵢᵀFᵢ over some rows. Each block is multiplied in the precision of ``roots``."""
    gram = np.zeros((features.shape[1],) * 2)
    for block in row_blocks(len(rows), len(gram)):
        scaled = features[rows[block]].astype(roots.dtype, copy=False)
        scaled *= roots[rows[block], None]
        gram += scaled.T @ scaled
    return gram


def factored(symmetric: Array) -> tuple[Array, bool]:
    """`cho_factor` in place. LAPACK reads the transpose with no copy, in a third of the time."""
    return cho_factor(symmetric.T, overwrite_a=True, check_finite=False)


def column_variances(rows: Matrix) -> Array:
    if sparse.issparse(rows):
        means = np.asarray(rows.mean(axis=0)).ravel()
        return np.maximum(np.asarray(rows.multiply(rows).mean(axis=0)).ravel() - means**2, 0)
    means = rows.mean(axis=0, dtype=float)
    total = sum(((rows[block] - means) ** 2).sum(axis=0) for block in row_blocks(*rows.shape))
    return np.asarray(total / len(rows))


def column_ranges(rows: Matrix) -> Array:
    """Exactly 0 for a constant column, whose variance rounding may leave above 0."""
    low, high = (to_dense(end).ravel() for end in (rows.min(axis=0), rows.max(axis=0)))
    return np.where(high - low > 1e-12 * np.maximum(np.abs(low), np.abs(high)), high - low, 0)


def mean_squared_distance(rows: Matrix) -> float:
    """The data's scale: the mean of ‖a − b‖² over all pairs, or 1 where all rows are equal.

    The mean, because the usual median collapses on heavy-tailed data such as TF-IDF.
    """
    return float(2 * column_variances(rows).sum()) or 1.0


def subsample(positions: Array, most: int, seed: int) -> Array:
    """All of the positions, or ``most`` of them at random, in their order."""
    if len(positions) <= most:
        return positions
    return np.sort(np.random.default_rng(seed).choice(positions, most, replace=False))
