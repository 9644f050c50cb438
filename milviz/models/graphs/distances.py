"""Distances inside one bag, accurate enough to compare with a threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from milviz._utils.arrays import (
    BLOCK_CELLS,
    Array,
    Matrix,
    row_blocks,
    squared_distances,
    squared_norms,
)
from milviz._utils.errors import InputError
from milviz.data.bags import Bags, check_finite

# A distance this close to a threshold equals it. Otherwise rounding, and with it the order of the
# rows, would decide whether equidistant instances are closer than their own mean.
TIE = 1e-9
LARGEST_GRAPH = 8_000
_FEW_OPERATIONS = 40_000
_STRIP = 128  # rows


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


def with_norms(rows: Array) -> Array:
    """Each row, then its squared norm and 1."""
    return np.column_stack([rows, squared_norms(rows), np.ones(len(rows), rows.dtype)])


def as_factors(points: Array, scale: float) -> Array:
    """Of rows `with_norms`. The product with such a row is ``scale`` × their squared distance."""
    factors = -2 * scale * points
    factors[:, -2], factors[:, -1] = scale, scale * points[:, -2]
    return factors


def squared_distance_blocks(bag: Matrix, upper: bool = False) -> Iterator[tuple[slice, Array]]:
    """Rows of the bag's squared distances. Identical instances are at exactly 0.

    With ``upper``, a block's columns start at its first row, which spares half of the work.
    """
    size, width = bag.shape
    if sparse.issparse(bag):
        norms, width = squared_norms(bag), int(np.diff(bag.indptr).max())
    elif size * size * width <= _FEW_OPERATIONS:
        yield slice(0, size), cdist(bag, bag, "sqeuclidean")
        return
    else:
        points = with_norms(bag - bag.mean(axis=0))
        norms = points[:, -2]
    for rows in row_blocks(size, max(size, upper * BLOCK_CELLS // _STRIP)):
        first = upper * rows.start
        if sparse.issparse(bag):
            block = squared_distances(bag[rows], bag[first:])
        else:
            block = as_factors(points[rows], 1) @ points[first:].T
        np.fill_diagonal(own := block[:, rows.start - first :], np.inf)
        # Expanding the square cancels digits between near neighbours: subtract those directly.
        u, v = np.divmod(np.flatnonzero(block <= 1e-4 * norms[rows, None]), size - first)
        for part in row_blocks(len(u), width):
            gaps = bag[u[part] + rows.start] - bag[v[part] + first]
            block[u[part], v[part]] = squared_norms(gaps)
        np.fill_diagonal(own, 0)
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
