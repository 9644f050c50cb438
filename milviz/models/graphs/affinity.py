"""miGraph's view of one bag: the affinity matrix and the weights of its instances."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import log

import numpy as np

from milviz._utils.arrays import Array, Matrix, column_variances
from milviz._utils.errors import InputError, check_choice, check_positive
from milviz._utils.threads import in_threads
from milviz.data.bags import Bags
from milviz.models.graphs.distances import (
    TIE,
    checked_bag,
    mean_distance,
    squared_distance_blocks,
    squared_distance_matrix,
)
from milviz.models.graphs.sums import kernels_of

_WORTH_THREADS = 200  # instances of a bag; smaller ones only contend for Python's lock
_LARGEST_KEPT = 1500  # instances of a bag whose distances are held in memory
THRESHOLDS = ("per_bag", "shared")


@dataclass(frozen=True, eq=False)
class Affinity:
    """Which instances of a bag count as one clique.

    Attributes
    ----------
    matrix : (instances, instances) of 0 and 1, with 1 on the diagonal.
    distances : (instances, instances), what δ is compared with: 1 − k, or squared distances.
    delta : the threshold that was used.
    """

    matrix: Array
    distances: Array
    delta: float

    @property
    def weights(self) -> Array:
        """(instances,) 1 over each row's sum."""
        return 1 / self.matrix.sum(axis=1)


def affinity_matrix(
    bag: Matrix,
    *,
    gamma: float | None = None,
    threshold: str = "per_bag",
    delta: float | None = None,
) -> Affinity:
    """The affinity matrix of one (instances, features) array, with no scaling applied.

    ``threshold="per_bag"`` compares δ with the Gaussian distance 1 − exp(−γ‖a − b‖²), and needs
    ``gamma``. ``"shared"`` compares it with ‖a − b‖². ``delta`` defaults to the mean of that
    distance over the bag's pairs.
    """
    check_threshold(threshold, delta)
    if threshold == "per_bag" or gamma is not None:
        check_positive("gamma", gamma)
    rows = checked_bag(bag)
    if threshold == "shared" and delta is None:
        delta = shared_delta([rows])
    return affinity_at(squared_distance_matrix(rows), gamma or 1.0, threshold, delta)


def affinity_at(squared: Array, gamma: float, threshold: str, delta: float | None) -> Affinity:
    """The affinity matrix from squared distances already measured."""
    matrix = (squared <= squared_reach(squared, gamma, threshold, delta)).astype(np.int8)
    if threshold == "shared":
        return Affinity(matrix, squared, float(delta or 0))
    distances = -np.expm1(-gamma * squared)
    return Affinity(matrix, distances, mean_distance(distances) if delta is None else delta)


def squared_reach(squared: Array, gamma: float, threshold: str, delta: float | None) -> float:
    """δ as a squared Euclidean distance: instances at most this far apart are joined."""
    whole = _Block(slice(0, len(squared)), squared, [gamma])
    return _cuts([whole], len(squared), [gamma], threshold, delta)[0]


def inside_bags(
    bags: Bags, gammas: Sequence[float], threshold: str | None, delta: float | None
) -> tuple[Array, Array]:
    """For each γ: every instance's weight, and each bag's weighted sum of the kernel with itself.

    Without a ``threshold`` every weight is 1. A large bag's matrix is never held.
    """

    def measured(part: Array) -> list[tuple[Array, Array]]:
        return [_inside(bags[bag], gammas, threshold, delta) for bag in part]

    # A few tasks of about equal cost, since most bags are too small to be worth one each.
    cost, n_tasks = (
        np.cumsum((bags.sizes + 50.0) ** 2),
        8 if bags.sizes.max() >= _WORTH_THREADS else 1,
    )
    ends = np.searchsorted(cost, cost[-1] * np.arange(1, n_tasks) / n_tasks)
    parts = in_threads(measured, np.split(np.arange(len(bags)), ends))
    weights, own = zip(*chain.from_iterable(parts), strict=True)
    return np.hstack(weights), np.column_stack(own)


def shared_delta(bags: Iterable[Matrix]) -> float:
    """The mean, over bags of several instances, of the mean squared distance inside each."""
    means = [
        2 * column_variances(bag).sum() * size / (size - 1)
        for bag in bags
        if (size := bag.shape[0]) > 1
    ]
    return float(np.mean(means)) if means else 0.0


def check_threshold(threshold: str, delta: float | None) -> None:
    check_choice("threshold", threshold, THRESHOLDS)
    if delta is None:
        return
    check_positive("delta", delta)
    if threshold == "per_bag" and delta > 1:
        raise InputError(
            f"delta is {delta!r}, but a Gaussian distance is at most 1. For a threshold on "
            "squared distance, use threshold='shared'."
        )


@dataclass(eq=False)
class _Block:
    """Some rows of a bag's squared distances, from the diagonal on."""

    rows: slice
    squared: Array
    gammas: Sequence[float]

    @cached_property
    def kernels(self) -> Array:
        """(gammas, rows, columns) Its diagonal is 0, so that tiny values count in a sum."""
        exponents = self.squared * (-self.gammas[0] / log(2))
        np.fill_diagonal(exponents, -np.inf)
        each = kernels_of(exponents, self.gammas)
        return np.array([k.copy() for k in each]) if self.gammas[1:] else next(each)[None]

    def summed(self, weights: Array) -> Array:
        """Its share of Σ w_a w_b k over a ≠ b, for each γ. Right of its own square, twice."""
        columns = weights[:, self.rows.start :].copy()
        columns[:, len(self.squared) :] *= 2
        return (weights[:, None, self.rows] @ self.kernels @ columns[:, :, None]).ravel()


def _inside(
    bag: Matrix, gammas: Sequence[float], threshold: str | None, delta: float | None
) -> tuple[Array, Array]:
    def blocks() -> Iterator[_Block]:
        return (_Block(*each, gammas) for each in squared_distance_blocks(bag, upper=True))

    size = bag.shape[0]
    kept = list(blocks()) if size <= _LARGEST_KEPT else None
    counts = np.full((len(gammas), size), 0.0 if threshold else 1.0)
    if threshold:
        cuts = np.array(_cuts(kept or blocks(), size, gammas, threshold, delta))
        for block in kept or blocks():
            joined, rows = block.squared <= cuts[:, None, None], block.rows
            counts[:, rows] += joined.sum(axis=2, dtype=np.int32)
            counts[:, rows.stop :] += joined[..., len(block.squared) :].sum(axis=1, dtype=np.int32)
    weights = 1 / counts
    return weights, sum((b.summed(weights) for b in kept or blocks()), (weights**2).sum(axis=1))


def _cuts(
    blocks: Iterable[_Block],
    size: int,
    gammas: Sequence[float],
    threshold: str,
    delta: float | None,
) -> list[float]:
    """For each γ, the largest squared distance that is closer than δ; at least 0.

    Working on squared distance keeps the digits that 1 − k loses when k is tiny.
    """
    if threshold == "shared":
        return [(delta or 0.0) * (1 - TIE)] * len(gammas)
    if delta is not None:
        return [np.inf if delta == 1 else -np.log1p(-delta) * (1 - TIE) / g for g in gammas]
    ones = np.ones((len(gammas), size))
    totals = sum((block.summed(ones) for block in blocks), np.zeros(len(gammas)))
    # The last term covers the rounding of k where it is nearly 1.
    return [
        max(0.0, (-np.log(total / (size * size - size)) * (1 - TIE) - 1e-14) / gamma)
        if total > 1e-300
        else 0.0
        for total, gamma in zip(totals, gammas, strict=True)
    ]
