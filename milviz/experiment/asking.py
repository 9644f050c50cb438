"""Which instances to ask about. No test label has a say.

A bag's call hangs on its top instances, so those are the candidates. An answer also tells of the
candidates that are like it. Each question is the one that takes away the most doubt about all of
them, in a Gaussian process that has seen the earlier questions (Cohn et al., JAIR 1996).
"""

from itertools import pairwise

import numpy as np

from milviz._utils.arrays import (
    Array,
    gaussian_kernel,
    mean_squared_distance,
    stack_rows,
    subsample,
)
from milviz.data.bags import offsets_of
from milviz.data.features import FeatureSpace
from milviz.experiment.lesson import Lesson

_CANDIDATES = 600
_GAMMA, _NOISE = 2.0, 0.3  # γ is over the mean squared distance between candidates
_LEAST_DOUBT = 0.3  # of a bag whose call is sure; an even chance adds 1
_LOWER = 0.4  # what a bag's second instance counts against its first, and so on
_TRAINING = 0.3  # what a training bag counts against a test bag
_MOST_OPENED = 1 / 3  # of the test bags, since each that is asked about can no longer be measured


def questions(
    lesson: Lesson, space: FeatureSpace, positiveness: Array, scores: Array, count: int
) -> Array:
    """Rows, the best question first. ``scores`` has every bag's probability of being positive."""
    split, n_train = lesson.split, len(lesson.split.train)
    rows, ranks = _candidates(lesson, positiveness, max(count, _CANDIDATES))
    owners = split.bag_of_row[rows]
    is_test = owners >= n_train
    doubt = np.where(is_test, _LEAST_DOUBT + 4 * scores[owners] * (1 - scores[owners]), _TRAINING)
    doubt *= _LOWER ** np.minimum(ranks, 3)
    seen = subsample(lesson.seen_rows, _CANDIDATES, seed=0)
    covariance = _covariance(lesson, space, rows, seen) if len(rows) else np.zeros((0, 0))
    is_opened = np.append(np.ones(n_train, bool), lesson.given_away)
    kin, times = np.append(np.full(n_train, -1), lesson.kin), np.zeros(len(scores))
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        gains = np.sqrt(doubt) * (covariance**2 @ doubt) / (covariance.diagonal() + _NOISE)
        is_full = is_opened[n_train:].mean() >= _MOST_OPENED
        is_spared = ~is_opened[owners] & is_full
        is_taken = np.isin(np.arange(len(rows)), chosen)
        chosen.append(best := np.lexsort((-gains, times[owners], is_spared, is_taken))[0])
        is_opened |= kin == kin[owners[best]]
        times[owners[best]] += 1
        covariance -= np.outer(own := covariance[best], own / (own[best] + _NOISE))
    return rows[chosen]


def _candidates(lesson: Lesson, positiveness: Array, count: int) -> tuple[Array, Array]:
    """Unseen rows from the top of each bag, and their ranks. Negative training bags give none."""
    split = lesson.split
    is_open = np.append(split.train.labels == lesson.positive, np.ones(len(split.test), bool))
    values = np.where(is_open[split.bag_of_row], positiveness, -np.inf)
    values[lesson.seen_rows] = -np.inf
    starts = offsets_of(np.append(split.train.sizes, split.test.sizes))
    tops = [
        start + np.argsort(-values[start:end], kind="stable")[:count]
        for start, end in pairwise(starts)
    ]
    rows, ranks = np.concatenate(tops), np.concatenate([np.arange(len(own)) for own in tops])
    order = np.argsort(-values[rows], kind="stable")[: np.isfinite(values[rows]).sum()]
    order = np.random.default_rng(0).permutation(order)  # the same in any order of the bags
    kept = order[np.argsort(ranks[order], kind="stable")[:count]]
    return rows[kept], ranks[kept]


def _covariance(lesson: Lesson, space: FeatureSpace, rows: Array, seen: Array) -> Array:
    """Of the ``rows``, once the ``seen`` ones are known."""
    train, test = lesson.split.sides.values()
    ordered, back = np.unique(np.append(rows, seen), return_inverse=True)
    ours, theirs = np.split(ordered, [np.searchsorted(ordered, train.n_instances)])
    values = stack_rows([train.instances[ours], test.instances[theirs - train.n_instances]])
    points, cut = space.transform_rows(values)[back], len(rows)
    kernel = gaussian_kernel(points, points, _GAMMA / mean_squared_distance(points)).astype(float)
    known = kernel[cut:, cut:] + _NOISE * np.eye(len(seen))
    return kernel[:cut, :cut] - kernel[:cut, cut:] @ np.linalg.solve(known, kernel[cut:, :cut])
