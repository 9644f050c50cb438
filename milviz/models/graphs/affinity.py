"""miGraph's view of one bag: the affinity matrix and the weights of its instances."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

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

_WORTH_THREADS = 200  # instances of a bag; smaller ones only contend for Python's lock
_LARGEST_KEPT = 1500  # instances of a bag whose distances are held in memory
THRESHOLDS = ("per_bag", "shared")
Blocks = Callable[[], Iterable[tuple[slice, Array]]]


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
    size = len(squared)
    return _cuts(lambda: [(slice(0, size), squared)], size, [gamma], threshold, delta)[0]


def clique_weights(
    bags: Bags, gammas: Sequence[float], threshold: str, delta: float | None
) -> Array:
    """Every instance's weight, shape (gammas, instances), without holding a large bag's matrix."""

    def weights(part: Array) -> list[Array]:
        return [_bag_weights(bags[bag], gammas, threshold, delta) for bag in part]

    if bags.sizes.max() < _WORTH_THREADS:
        return np.hstack(weights(np.arange(len(bags))))
    # A few tasks of about equal cost, since most bags are too small to be worth one each.
    cost = np.cumsum((bags.sizes + 50.0) ** 2)
    parts = np.split(np.arange(len(bags)), np.searchsorted(cost, cost[-1] * np.arange(1, 8) / 8))
    return np.hstack([each for part in in_threads(weights, parts) for each in part])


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


def _bag_weights(
    bag: Matrix, gammas: Sequence[float], threshold: str, delta: float | None
) -> Array:
    size = bag.shape[0]
    blocks: Blocks = partial(squared_distance_blocks, bag)
    if size <= _LARGEST_KEPT:
        blocks = list(blocks()).copy  # small enough to keep for both passes
    cuts = _cuts(blocks, size, gammas, threshold, delta)
    counts = np.empty((len(cuts), size))
    for rows, squared in blocks():
        for count, cut in zip(counts, cuts, strict=True):
            count[rows] = (squared <= cut).sum(axis=1)
    return 1 / counts


def _cuts(
    blocks: Blocks, size: int, gammas: Sequence[float], threshold: str, delta: float | None
) -> list[float]:
    """For each γ, the largest squared distance that is closer than δ; at least 0.

    Working on squared distance keeps the digits that 1 − k loses when k is tiny.
    """
    if threshold == "shared":
        return [(delta or 0.0) * (1 - TIE)] * len(gammas)
    if delta is not None:
        return [np.inf if delta == 1 else -np.log1p(-delta) * (1 - TIE) / g for g in gammas]
    totals = [0.0] * len(gammas)
    for rows, squared in blocks():
        for i, gamma in enumerate(gammas):
            kernel = squared * -gamma
            np.exp(kernel, out=kernel)
            kernel.flat[rows.start :: size + 1] = 0
            totals[i] += kernel.sum()
    # The last term covers the rounding of k where it is nearly 1.
    return [
        max(0.0, (-np.log(total / (size * size - size)) * (1 - TIE) - 1e-14) / gamma)
        if total > 1e-300
        else 0.0
        for total, gamma in zip(totals, gammas, strict=True)
    ]
