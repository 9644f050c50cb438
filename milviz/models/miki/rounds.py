"""What each round of step B leaves: scores, key candidates and instance weights."""

from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.miki.learners import Fit


@dataclass(frozen=True, eq=False)
class Round:
    """One round. Its rows are the training instances, then the test instances.

    Attributes
    ----------
    labels : (training instances,) where step A ended: 0, or a sub-concept 1..K.
    scores, concepts : (rows,) positiveness, and the likeliest sub-concept.
    candidates : sorted rows of the key candidates.
    instance_weights : (training instances,) as re-estimated at the end of the round.
    """

    labels: Array
    scores: Array
    concepts: Array
    candidates: Array
    instance_weights: Array


def by_positiveness(bags: Bags, scores: Array, in_positive: Array) -> Array:
    """Rows from the best key candidate down, as published. Ties go to the earlier row."""
    return np.argsort(-scores, kind="stable")


def tops_first(bags: Bags, scores: Array, in_positive: Array) -> Array:
    """Positive bags come first, and each bag's top instance before any bag's second."""
    is_top = np.isin(np.arange(len(scores)), bags.bag_argmax(scores))
    return np.lexsort((-scores, ~is_top, ~in_positive))


def renumbered(rounds: list[Round], fits: list[Fit]) -> tuple[tuple[Round, ...], list[Fit]]:
    """A sub-concept has one number in all rounds, and those that last come first."""
    last_classes = fits[-1].classes
    vanished = np.setdiff1d(np.arange(fits[0].classes.max() + 1), last_classes)
    number = np.argsort(np.concatenate([last_classes, vanished]))
    return tuple(
        replace(state, labels=number[state.labels], concepts=number[state.concepts])
        for state in rounds
    ), [replace(fit, classes=number[fit.classes]) for fit in fits]
