"""Where nodes and bags are placed in a picture."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.linalg import eigh
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform

from milviz._utils.arrays import Array, Matrix, subsample, to_dense
from milviz._utils.threads import own_threads

_WIDEST_GAP = 0.16
_MOST_ANCHORS = 200
_SMACOF_ROUNDS = 15
_SPREADING_ROUNDS = 60
_MOST_FOR_BEST_ORDER = 300


def principal_coordinates(gram: Array) -> tuple[Array, Array]:
    """Kernel PCA: (points, 2) coordinates, and each axis's share of the variance."""
    size = len(gram)
    centred = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
    points, shares = np.zeros((size, 2)), np.zeros(2)
    total = np.trace(centred)
    if size > 1 and total > 1e-12 * np.abs(gram).max():
        values, vectors = eigh(centred, subset_by_index=(size - 2, size - 1))
        if len(values) < 2:  # LAPACK's partial decomposition can fail on tied values
            values, vectors = eigh(centred)
        values, vectors = np.maximum(values[:-3:-1], 0), vectors[:, :-3:-1]
        signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
        points, shares = vectors * signs * np.sqrt(values), values / total
    return points, shares


@own_threads()
def node_positions(bag: Matrix, squared: Array) -> Array:
    """(instances, 2) in the unit square: near where distances put them, but never hidden."""
    points = to_dense(bag) if bag.shape[1] == 2 else _flattened(squared)
    size = len(points)
    gap = min(_WIDEST_GAP, 0.62 / np.sqrt(size))
    points = _in_unit_square(points)
    if size == 1:
        return points
    points += np.random.default_rng(0).normal(0, gap / 50, points.shape)  # parts identical ones
    for _ in range(_SPREADING_ROUNDS):
        u, v = KDTree(points, balanced_tree=False).query_pairs(0.95 * gap, output_type="ndarray").T
        if not len(u):
            break
        apart = points[u] - points[v]
        push = apart * (gap / np.linalg.norm(apart, axis=1, keepdims=True) - 1) / 2
        crowding = np.sqrt(np.bincount(np.append(u, v), minlength=size).clip(1))[:, None]
        points += (_sums(u, push, size) - _sums(v, push, size)) / crowding
    return _in_unit_square(points)


def clique_order(distances: Array) -> Array:
    """An order that keeps near instances together, so that cliques are blocks at every δ."""
    if len(distances) < 3:
        return np.arange(len(distances))
    is_small = len(distances) <= _MOST_FOR_BEST_ORDER
    tree = linkage(squareform(distances, checks=False), "average", optimal_ordering=is_small)
    return leaves_list(tree)


def _flattened(squared: Array) -> Array:
    """Principal coordinates squash a far cluster into a dot or a line; SMACOF opens it again.

    In a large bag, every instance is placed by its distances to some anchors alone.
    """
    size, rng = len(squared), np.random.default_rng(0)
    anchors = subsample(np.arange(size), _MOST_ANCHORS, seed=0)
    to_anchors = squared[:, anchors]
    points = principal_coordinates(-to_anchors[anchors] / 2)[0][to_anchors.argmin(axis=1)]
    if size <= 2 or not to_anchors.any():
        return points
    # A power below 1 gives short distances, where the edges are, more of the picture.
    wanted = (to_anchors / to_anchors.max()).astype(np.float32) ** 0.375
    points = (_in_unit_square(points) + rng.normal(0, 0.01, points.shape)).astype(np.float32)
    for _ in range(_SMACOF_ROUNDS):
        (x, y), held = points.T, points[anchors]
        gaps = np.sqrt((x[:, None] - x[anchors]) ** 2 + (y[:, None] - y[anchors]) ** 2 + 1e-10)
        pull = wanted / gaps
        points = (pull.sum(axis=1, keepdims=True) * points - pull @ held) / len(anchors)
    return points.astype(float)


def _sums(owners: Array, steps: Array, size: int) -> Array:
    return np.column_stack([np.bincount(owners, part, size) for part in steps.T])


def _in_unit_square(points: Array) -> Array:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    return 0.5 + (points - centre) / (np.ptp(points, axis=0).max() or 1)
