"""Test rows that lie farther from the training rows than these lie from one another."""

import numpy as np
from scipy.stats import binom

from milviz._utils.arrays import Array, Matrix, row_blocks, squared_distances, subsample
from milviz._utils.words import counted
from milviz.data.bags import Bags

USUAL = 0.99  # of training rows are no farther from the other training rows than the reach
MAX_REFERENCE_BAGS = 2000
_MANY_OUTSIDE = 0.1  # of the test bags


def units_of(bags: Bags) -> Array:
    """For each bag, the number of its group, or its own position where there are no groups."""
    if bags.groups is None:
        return np.arange(len(bags))
    return np.unique(bags.groups, return_inverse=True)[1]


def support(embedding: Array, train: Bags, distances: Array) -> Array:
    """Each test bag's distance to the nearest training bag; 99% of training bags are within 1.

    The embedding is `capped`, with the training bags' rows and then the test bags'. A bag that
    resembles no prototype looks negative there, however strange it is. So the test bags' own
    ``distances``, by `Extent`, count too, once they are twice the usual.
    """
    reference = subsample(np.arange(len(train)), MAX_REFERENCE_BAGS, seed=0)
    units = units_of(train)[reference]
    units = units if np.ptp(units) else reference  # a lone group has no other to be held against
    own = np.arange(len(reference))
    embedded = novelty(embedding[reference], units, own, embedding[len(train) :])[1]
    return np.fmax(embedded, distances / 2)


def outside_sentence(distances: Array, train: Bags, test: Bags) -> str:
    """Empty unless clearly more test bags lack `support` than chance would leave without it."""
    n_train, n_test = (len(set(units_of(bags))) for bags in (train, test))
    share, by_chance = np.mean(distances > 1), 1 - USUAL + 1 / (n_train + 1)
    if share < _MANY_OUTSIDE or binom.sf(np.ceil(share * n_test) - 1, n_test, by_chance) > 0.01:
        return ""
    return (
        f"Outside the training bags: {(distances > 1).sum():,} of "
        f"{counted(len(distances), 'test bag')}. No weight can make up for training bags that are "
        "missing, so doubt the scores there, and label some bags like them."
    )


def novelty(
    reference: Matrix, reference_units: Array, own: Array, test: Matrix
) -> tuple[Array, Array]:
    """Distances to the nearest reference row, for the ``own`` reference rows and the test rows.

    A reference row is measured against other units only, so there must be two. Distances are
    divided by the reach, so a test row above 1 is unlike training. Where training rows all have
    exact twins, the reach is less than any distance above 0.
    """
    ours = nearest(reference[own], reference, reference_units[own], reference_units)
    theirs = nearest(test, reference, np.full(test.shape[0], -1), reference_units)
    reach = np.quantile(ours, USUAL, method="higher")
    if reach == 0:
        found = np.concatenate([ours, theirs])
        reach = found[found > 0].min(initial=2.0) / 2
    # Rounded, so that distances which are equal on paper do not straddle the reach.
    return np.round(ours / reach, 6), np.round(theirs / reach, 6)


def nearest(rows: Matrix, reference: Matrix, units: Array, reference_units: Array) -> Array:
    """Each row's distance to the nearest reference row of another unit."""
    squared = np.empty(rows.shape[0])
    for block in row_blocks(rows.shape[0], reference.shape[0]):
        distances = squared_distances(rows[block], reference)
        distances[distances <= 1e-12 * distances.max()] = 0
        distances[units[block, None] == reference_units] = np.inf
        squared[block] = distances.min(axis=1)
    return np.sqrt(squared)


def capped(embedding: Array) -> Array:
    """Without each prototype's perfect match with its own bag, which no new bag will have."""
    return np.minimum(embedding, np.partition(embedding, -2, axis=0)[-2])
