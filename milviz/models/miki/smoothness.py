"""A penalty for scoring neighbouring instances differently (Belkin et al., JMLR 2006).

It needs no labels, so test instances count too: a key's score spreads through its cluster, to
parts of it that training never saw.
"""

import numpy as np

from milviz._utils.arrays import Array, Matrix, squared_distances
from milviz._utils.threads import joined_blocks

NEIGHBOURS = 4


def roughness(rows: Matrix, features: Array) -> Array:
    """R such that βᵀRβ = Σᵢ the mean of (fᵢ − fⱼ)² over i's neighbours j, for f = features·β."""
    total = np.zeros((features.shape[1],) * 2)
    neighbours = nearest(rows, min(NEIGHBOURS, len(features) - 1))
    for column in neighbours.T:
        steps = features - features[column]
        total += steps.T @ steps / neighbours.shape[1]
    return total


def nearest(rows: Matrix, count: int) -> Array:
    """(rows, count) each row's nearest other rows."""
    numbers = np.arange(rows.shape[0])

    def of(block: slice) -> Array:
        distances = squared_distances(rows[block], rows)
        each, found = np.arange(len(distances)), [numbers[block]]
        for _ in range(count):  # several times quicker than a partition
            distances[each, found[-1]] = np.inf
            found.append(distances.argmin(axis=1))
        return np.column_stack(found[1:])

    return joined_blocks(of, len(numbers), len(numbers))
