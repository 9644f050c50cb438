"""Test rows that lie farther from the training rows than these lie from one another."""

import numpy as np

from milviz._utils.arrays import Array, Matrix, row_blocks, squared_distances

USUAL = 0.99  # of training rows are no farther from the other training rows than the reach


def novelty(
    reference: Matrix, reference_units: Array, own: Array, test: Matrix
) -> tuple[Array, Array]:
    """Distances to the nearest reference row, for the ``own`` reference rows and the test rows.

    A reference row is measured against other units only, so there must be two. Distances are
    divided by the reach, so a test row above 1 is unlike training. Where training rows all have
    exact twins, the reach is less than any distance above 0.
    """
    ours = _nearest(reference[own], reference, reference_units[own], reference_units)
    theirs = _nearest(test, reference, np.full(test.shape[0], -1), reference_units)
    reach = np.quantile(ours, USUAL, method="higher")
    if reach == 0:
        found = np.concatenate([ours, theirs])
        reach = found[found > 0].min(initial=2.0) / 2
    # Rounded, so that distances which are equal on paper do not straddle the reach.
    return np.round(ours / reach, 6), np.round(theirs / reach, 6)


def _nearest(rows: Matrix, reference: Matrix, units: Array, reference_units: Array) -> Array:
    squared = np.empty(rows.shape[0])
    for block in row_blocks(rows.shape[0], reference.shape[0]):
        distances = squared_distances(rows[block], reference)
        distances[distances <= 1e-12 * distances.max()] = 0
        distances[units[block, None] == reference_units] = np.inf
        squared[block] = distances.min(axis=1)
    return np.sqrt(squared)
