"""Distances inside one bag, accurate enough to compare with a threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from milviz._utils.arrays import Array, Matrix, row_blocks, squared_distances, squared_norms
from milviz._utils.errors import InputError
from milviz.data.bags import Bags, check_finite

# A distance this close to a threshold equals it. Otherwise rounding, and with it the order of the
# rows, would decide whether equidistant instances are closer than their own mean.
TIE = 1e-9
LARGEST_GRAPH = 8_000
_FEW_OPERATIONS = 40_000


def checked_bag(bag: Matrix) -> Matrix:
    return measurable(Bags.from_arrays([bag])).instances


def measurable(bags: Bags) -> Bags:
    """The bags, if their squared distances are finite."""
    check_finite(bags)
    bags = replace(bags, instances=np.asarray(bags.instances, float)) if bags.is_lazy else bags
    if (largest := max(bags.instances.max(), -bags.instances.min())) > 1e100:
        raise InputError(
            f"A value of size {largest:.3g} is too large to measure distances with. "
            "Scale the features, or mend the value."
        )
    return bags


def squared_distance_blocks(bag: Matrix) -> Iterator[tuple[slice, Array]]:
    """Rows of the bag's squared distances. Identical instances are at exactly 0."""
    size, width = bag.shape
    if not sparse.issparse(bag):
        if size * size * width <= _FEW_OPERATIONS:
            yield slice(0, size), cdist(bag, bag, "sqeuclidean")
            return
        centred = bag - bag.mean(axis=0)
    else:
        centred, width = bag, int(np.diff(bag.indptr).max())
    doubtful = 1e-4 * squared_norms(centred)
    for rows in row_blocks(size, size):
        block = squared_distances(centred[rows], centred)
        # Expanding the square cancels digits between near neighbours: subtract those directly.
        u, v = np.divmod(np.flatnonzero(block <= doubtful[rows, None]), size)
        for part in row_blocks(len(u), width):
            block[u[part], v[part]] = squared_norms(bag[u[part] + rows.start] - bag[v[part]])
        yield rows, block


def squared_distance_matrix(bag: Matrix) -> Array:
    check_graph_size(bag.shape[0])
    blocks = [block for _, block in squared_distance_blocks(bag)]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def mean_distance(matrix: Array) -> float:
    """The mean over distinct pairs, of a matrix with a zero diagonal; 0 for one instance."""
    return float(matrix.sum() / max(1, matrix.size - len(matrix)))


def pair_values(matrix: Array) -> Array:
    """The entries u < v of a square matrix."""
    return matrix[upper_triangle(len(matrix))]


def upper_triangle(size: int) -> Array:
    return np.less.outer(np.arange(size), np.arange(size))


def check_graph_size(size: int, name: str = "This bag") -> None:
    if size > LARGEST_GRAPH:
        raise InputError(
            f"{name} has {size:,} instances, and a graph is built for at most {LARGEST_GRAPH:,}. "
            "Subsample the bag, or use miGraph, which never holds a whole graph."
        )
