"""Weighted sums of a Gaussian kernel between whole bags, tile by tile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import log, sqrt

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, squared_distances
from milviz._utils.progress import Progress, silent
from milviz._utils.threads import in_threads
from milviz.data.bags import Bags
from milviz.models.graphs.distances import as_factors, with_norms

TILE = 384  # a tile stays in the processor's cache
_FEW_BAGS = 8  # in a strip; up to here, a dense product sums them faster than a sparse one
_FAR = 1e3  # a squared norm beyond which rounding may leave a squared distance well below 0


@dataclass(frozen=True, eq=False)
class _Strip:
    """Consecutive instances. A bag may be cut across several strips."""

    rows: Matrix  # in units where the first kernel is 2 ^ −‖a − b‖²; dense ones are `with_norms`
    bags: slice
    gather: list[Matrix]  # for each γ, (bags, rows): each instance's weight in its bag's row


def bag_sums(
    gammas: Sequence[float],
    left: Bags,
    left_weights: Array,
    right: Bags | None = None,
    right_weights: Array | None = None,
    progress: Progress = silent,
    *,
    own: Array | None = None,
    precision: type | None = None,
) -> Array:
    """Σ_a Σ_b w_a w_b exp(−γ‖a − b‖²) for each pair of bags, shape (gammas, left, right).

    Weights have shape (gammas, instances). One product of rows serves every γ. Without ``right``,
    the bags meet themselves and half of the tiles are computed; a diagonal that is known, ``own``,
    spares those inside a bag too. By default, tiles have the instances' ``precision``.
    """
    origin = None if sparse.issparse(left.instances) else left.instances.mean(axis=0)
    units = origin, sqrt(gammas[0] / log(2)), precision
    ours = _strips(left, left_weights, *units)
    if right is None or right_weights is None:
        tiles = [(a, b) for i, a in enumerate(ours) for b in ours[i:]]
    else:
        theirs = _strips(right, right_weights, *units)
        tiles = [(a, b) for a in ours for b in theirs]
    if own is not None:
        tiles = [(a, b) for a, b in tiles if b.bags.stop - a.bags.start > 1]
    factors = lru_cache(2)(lambda strip: as_factors(strip.rows, -1))

    def summed(tile: tuple[_Strip, _Strip]) -> Array:
        a, b = tile
        exponents = -squared_distances(a.rows, b.rows) if origin is None else factors(a) @ b.rows.T
        if origin is not None and a.rows[:, -2].max() > _FAR:
            np.minimum(exponents, 0, out=exponents)
        if a is b:
            np.fill_diagonal(exponents, 0)
        return np.array(list(map(_gathered, a.gather, kernels_of(exponents, gammas), b.gather)))

    sums = np.zeros((len(gammas), len(left), len(left if right is None else right)))
    for done, ((a, b), part) in enumerate(zip(tiles, in_threads(summed, tiles), strict=True)):
        if done % 64 == 0:
            progress(done / len(tiles), "Comparing instances")
        sums[:, a.bags, b.bags] += part / 2 if a is b else part
    if right is None:
        for gram in sums:
            gram += gram.T
    if own is not None:
        each = np.arange(len(left))
        sums[:, each, each] = own
    return sums


def kernels_of(exponents: Array, gammas: Sequence[float]) -> Iterator[Array]:
    """The kernel for each γ, from the first one's exponents of 2. Each overwrites the one before.

    Doubling γ squares the kernel, which takes a tenth of the time of the exponential.
    """
    if all(later == 2 * earlier for earlier, later in pairwise(gammas)):
        if exponents.dtype == float:
            yield np.exp2(exponents, out=exponents)
        else:  # in single precision, NumPy's `exp` is twice as quick
            yield np.exp(np.multiply(exponents, log(2), out=exponents), out=exponents)
        yield from (np.square(exponents, out=exponents) for _ in gammas[1:])
    else:
        yield from (np.exp2(exponents * (gamma / gammas[0])) for gamma in gammas)


def _strips(
    bags: Bags, weights: Array, origin: Array | None, unit: float, precision: type | None
) -> list[_Strip]:
    """A bag that is larger than a tile shares its strips with no other."""
    large = np.flatnonzero(bags.sizes > TILE)
    runs = pairwise(np.unique(bags.offsets[np.r_[0, large, large + 1, len(bags)]]))
    cuts = [np.r_[a:b:TILE] for a, b in runs]
    strips = []
    for start, stop in pairwise([*np.concatenate(cuts), bags.n_instances]):
        rows, owners = bags.instances[start:stop], bags.bag_of_instance[start:stop]
        rows = rows * unit if origin is None else with_norms((rows - origin) * unit)
        held = slice(owners[0], owners[-1] + 1)
        bounds = np.clip(bags.offsets[held.start : held.stop + 1] - start, 0, len(owners))
        gather = [
            sparse.csr_array((w[start:stop], np.arange(len(owners)), bounds), dtype=precision)
            for w in weights
        ]
        if len(bounds) - 1 <= _FEW_BAGS:
            gather = [each.toarray() for each in gather]
        strips.append(_Strip(rows.astype(precision or rows.dtype, copy=False), held, gather))
    return strips


def _gathered(ours: Matrix, kernel: Array, theirs: Matrix) -> Array:
    """``ours @ kernel @ theirs.T``, starting on the side where that is quicker."""
    if theirs.shape[0] < min(ours.shape[0], _FEW_BAGS):
        return ours @ (kernel @ theirs.T)
    return (theirs @ (ours @ kernel).T).T
