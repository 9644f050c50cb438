"""Weighted sums of a Gaussian kernel between whole bags, tile by tile."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, squared_distances
from milviz._utils.progress import Progress, silent
from milviz._utils.threads import in_threads
from milviz.data.bags import Bags
from milviz.models.graphs.distances import squared_distance_blocks

TILE = 320  # two tiles of float64 stay in a core's cache


@dataclass(frozen=True, eq=False)
class _Strip:
    """Consecutive instances. A bag may be cut across several strips."""

    rows: Matrix
    bags: slice
    gather: list[Matrix]  # for each γ, (bags, rows): each instance's weight in its bag's row


def bag_sums(
    gammas: Sequence[float],
    left: Bags,
    left_weights: Array,
    right: Bags | None = None,
    right_weights: Array | None = None,
    progress: Progress = silent,
) -> Array:
    """Σ_a Σ_b w_a w_b exp(−γ‖a − b‖²) for each pair of bags, shape (gammas, left, right).

    Weights have shape (gammas, instances). Without ``right``, the bags meet themselves and half
    of the tiles are computed. One product of rows serves every γ.
    """
    origin = None if sparse.issparse(left.instances) else left.instances.mean(axis=0)
    ours = _strips(left, left_weights, origin)
    if right is None or right_weights is None:
        tiles = [(a, b) for i, a in enumerate(ours) for b in ours[i:]]
    else:
        theirs = _strips(right, right_weights, origin)
        tiles = [(a, b) for a in ours for b in theirs]
    sums = np.zeros((len(gammas), len(left), len(left if right is None else right)))
    parts = in_threads(lambda tile: _tile_sums(*tile, gammas), tiles)
    for done, ((a, b), part) in enumerate(zip(tiles, parts, strict=True)):
        if done % 64 == 0:
            progress(done / len(tiles), "Comparing instances")
        sums[:, a.bags, b.bags] += part / 2 if a is b else part
    if right is None:
        for gram in sums:
            gram += gram.T
    return sums


def own_sums(gammas: Sequence[float], bags: Bags, weights: Array) -> Array:
    """The diagonal of `bag_sums` alone, shape (gammas, bags)."""
    sums = np.zeros((len(gammas), len(bags)))
    for i, bag in enumerate(bags):
        for rows, squared in squared_distance_blocks(bag):
            for g, (gamma, w) in enumerate(zip(gammas, weights[:, bags.rows(i)], strict=True)):
                sums[g, i] += w[rows] @ np.exp(-gamma * squared) @ w
    return sums


def _strips(bags: Bags, weights: Array, origin: Array | None) -> list[_Strip]:
    strips = []
    for start in range(0, bags.n_instances, TILE):
        span = slice(start, start + TILE)
        rows, owners = bags.instances[span], bags.bag_of_instance[span]
        held = slice(owners[0], owners[-1] + 1)
        bounds = np.clip(bags.offsets[held.start : held.stop + 1] - start, 0, len(owners))
        gather = [sparse.csr_array((w[span], np.arange(len(owners)), bounds)) for w in weights]
        strips.append(_Strip(rows if origin is None else rows - origin, held, gather))
    return strips


def _tile_sums(a: _Strip, b: _Strip, gammas: Sequence[float]) -> Array:
    squared = squared_distances(a.rows, b.rows)
    if a is b:
        np.fill_diagonal(squared, 0)
    kernel = squared if len(gammas) == 1 else np.empty_like(squared)
    sums = []
    for gamma, gather_a, gather_b in zip(gammas, a.gather, b.gather, strict=True):
        np.exp(np.multiply(squared, -gamma, out=kernel), out=kernel)
        sums.append((gather_b @ (gather_a @ kernel).T).T)
    return np.array(sums)
