"""A kernel two-sample test that permutes whole bags, or whole groups of bags."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from milviz._utils.arrays import (
    Array,
    Matrix,
    column_variances,
    mean_squared_distance,
    subsample,
    to_dense,
)
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace, categorical_columns
from milviz.models.miki.kernel_machine import KernelMap

PERMUTATIONS = 999
LEAST_UNITS = 4  # a side; with three a side, no p can be below 0.1
_LANDMARKS = 300
_ROUNDING = 1e-10
_GAMMA = 2.0  # over the mean squared distance


def comparison_rows(
    bags: Bags, scaling: str, categorical: Sequence[int | str] | None, fill_missing: bool
) -> Matrix:
    """The instances, scaled without labels and with one column for each category.

    VDM would hide a swap of two categories that are equally positive, which is a shift of keys.
    """
    coded = categorical_columns(bags, categorical)
    space = FeatureSpace.fit(
        bags, np.zeros(len(bags)), scaling=scaling, categorical=coded, fill_missing=fill_missing
    )
    rows = space.transform_rows(bags.instances)
    if not coded:
        return rows
    parts = [sparse.csr_array(rows[:, : len(space.numeric)])]
    for column in coded:
        codes = np.unique(to_dense(bags.instances[:, [column]]).ravel(), return_inverse=True)[1]
        # Two different categories then lie 1 apart, like the ends of a scaled column.
        parts.append(sparse.csr_array((np.full(len(codes), 0.5**0.5), (range(len(codes)), codes))))
    return sparse.csr_array(sparse.hstack(parts))


def compare(
    rows: Matrix, units: Array, is_test: Array, seed: int, weights: Array | None = None
) -> tuple[float, float]:
    """The p-value of the MMD between the sides' units, and its size; NaN where they are too few.

    ``units``, ``is_test`` and any ``weights`` have one entry for each row. A unit is the mean of
    its rows in the kernel's space. The size is the distance between the sides there, over the
    rows' own spread.
    """
    _, first, unit_of, sizes = np.unique(
        units, return_index=True, return_inverse=True, return_counts=True
    )
    sides = is_test[first]
    if min(sides.sum(), (~sides).sum()) < LEAST_UNITS:
        return np.nan, np.nan
    # Width and landmarks come from both sides pooled, so that they favour neither.
    landmarks = rows[subsample(np.arange(len(units)), _LANDMARKS, seed)]
    features = KernelMap(landmarks, _GAMMA / mean_squared_distance(rows)).features(rows)
    weights, rng = np.ones(len(units)) if weights is None else weights, np.random.default_rng(seed)
    totals = np.bincount(unit_of, weights)
    shares = sparse.csr_array((weights / totals[unit_of], (unit_of, np.arange(len(units)))))
    means = shares @ features
    if np.allclose(weights, 1):
        shuffled = rng.permuted(np.tile(sides, (PERMUTATIONS, 1)), axis=1)
        statistics = squared_mmd(means - means.mean(axis=0), np.vstack([sides, shuffled]))
    else:  # weighted units cannot change sides, so their signs are drawn instead
        signs = np.vstack([np.ones(len(sides)), rng.choice([-1, 1], (PERMUTATIONS, len(sides)))])
        statistics = weighted_mmd(means, sides, totals / sizes, signs)
    # The margin keeps rounding from breaking ties, as among identical units.
    p_value = np.mean(statistics >= statistics[0] - _ROUNDING)
    variance = max(column_variances(features).sum(), _ROUNDING)
    return float(p_value), float(np.sqrt(max(statistics[0], 0) / variance))


def squared_mmd(points: Array, in_first: Array) -> Array:
    """The unbiased estimate under a linear kernel, for each row of the (splits, points) mask."""
    m = in_first.sum(axis=1)
    n = len(points) - m
    norms = (points**2).sum(axis=1)
    first, own_first = in_first @ points, in_first @ norms
    second, own_second = points.sum(axis=0) - first, norms.sum() - own_first
    return (
        ((first**2).sum(axis=1) - own_first) / (m * (m - 1))
        + ((second**2).sum(axis=1) - own_second) / (n * (n - 1))
        - 2 * (first * second).sum(axis=1) / (m * n)
    )


def weighted_mmd(points: Array, in_first: Array, weights: Array, signs: Array) -> Array:
    """The same between weighted means, for each row of signs on the points: a wild bootstrap."""
    shares = weights / np.where(in_first, weights[in_first].sum(), -weights[~in_first].sum())
    terms = shares[:, None] * (points - np.average(points, axis=0, weights=weights))
    return ((signs @ terms) ** 2).sum(axis=1) - (terms**2).sum()
