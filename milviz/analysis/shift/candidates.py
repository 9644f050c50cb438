"""Key candidates of both sides, from a scorer that has seen none of the bags they come from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.folds import spread_over_folds
from milviz.analysis.shift.scorer import InstanceScorer
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace

MAX_TEACHING_BAGS = 500
MAX_COMPARED_BAGS = 1000  # a side
_LANDMARKS = 300
_CONCEPTS = 8
_USUAL = 0.99  # of the negative teaching bags hold nothing more distant
_LEAST_CANDIDATES = 30


@dataclass(frozen=True, eq=False)
class Scores:
    """Positiveness of the instances of some bags, none from a model that learnt its own bag."""

    teaching: Array
    compared: Array
    distances: Array  # of the compared instances, from those of negative teaching bags
    usual_distance: float
    scaling: str  # as chosen from the teaching bags


def halves(train: Bags, is_positive: Array, seed: int) -> tuple[Array, Array]:
    """Positions of the bags that teach the scorer, and of the others. No group is in both."""
    half = spread_over_folds(is_positive, train.groups, 2, seed)
    return np.flatnonzero(half == 0), np.flatnonzero(half == 1)


def teaching_sample(positions: Array, is_positive: Array, seed: int) -> Array:
    """At most `MAX_TEACHING_BAGS` of them, cutting the commoner class first."""
    shuffled = np.random.default_rng(seed).permutation(positions)
    rank = np.empty(len(shuffled))
    for in_class in (is_positive[shuffled], ~is_positive[shuffled]):
        rank[in_class] = np.arange(in_class.sum())
    return np.sort(shuffled[np.argsort(rank, kind="stable")[:MAX_TEACHING_BAGS]])


def score_instances(
    teaching: Bags, is_positive: Array, compared: Bags, options: dict[str, Any], seed: int
) -> Scores:
    """MIKI's step A, with its scaling, VDM and landmarks all taken from the teaching bags."""
    space = FeatureSpace.fit(teaching, is_positive, **options)
    sizes = {"n_concepts": _CONCEPTS, "max_landmarks": _LANDMARKS}
    scorer = InstanceScorer(space.transform(teaching), is_positive, seed=seed, **sizes)
    scores, distances = scorer.score(space.transform(compared).instances)
    usual = float(np.quantile(teaching.bag_max(scorer.distances)[~is_positive], _USUAL))
    return Scores(scorer.held_out, scores, distances, usual, space.scaling)


def key_rows(teaching: Bags, is_positive: Array, compared: Bags, scores: Scores) -> Array:
    """At most one row of each compared bag: its top instance, or else a very distant one.

    The bar is set on the teaching bags. A fixed share of the compared bags would let in background
    wherever test holds few positives, and mistake a change of class balance for a shift of keys.
    """
    tops, farthest = compared.bag_argmax(scores.compared), compared.bag_argmax(scores.distances)
    bar = min(
        np.quantile(teaching.bag_max(scores.teaching), 1 - is_positive.mean()),
        np.sort(scores.compared[tops])[-min(_LEAST_CANDIDATES, (len(tops) + 1) // 2)],
    )
    is_likely = scores.compared[tops] >= bar
    # A kind of key that training lacks scores low, but lies far from the negative bags.
    is_far = scores.distances[farthest] > scores.usual_distance
    return np.where(is_likely, tops, farthest)[is_likely | is_far]


def background_rows(bags: Bags, scores: Array, most: int, seed: int) -> Array:
    """The lower-scoring half of each bag, since a bag may hold several keys; ``most`` at most."""
    owners = bags.bag_of_instance
    place = np.arange(bags.n_instances) - bags.offsets[owners]
    rows = np.lexsort((scores, owners))[place < bags.sizes[owners] // 2]
    if len(rows) <= most:
        return rows
    rows = rows[np.lexsort((np.random.default_rng(seed).random(len(rows)), owners[rows]))]
    place = np.arange(len(rows)) - np.searchsorted(owners[rows], owners[rows])
    return rows[place < max(1, most // len(bags))]
