"""Step B: rounds of scoring, choosing key candidates and reweighting the instances."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress
from milviz.data.bags import Bags
from milviz.models.miki.learners import Fit, InstanceLearner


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


def run_rounds(
    learner: InstanceLearner,
    fit: Fit,
    *,
    n_rounds: int,
    n_candidates: Callable[[Fit, bool], tuple[int, int]],
    ranking: Callable[[Bags, Array, Array], Array],
    taught: Callable[[Fit], tuple[Array, Array]] | None,
    instance_weights: Callable[[Array], Array],
    progress: Progress,
) -> tuple[tuple[Round, ...], list[Fit]]:
    """``fit`` is the first round's step A. Gives the rounds, and the step A of each.

    ``n_candidates`` gives training's and test's, from a round's step A and whether it is the last.
    ``taught`` gives labels and weights for the test instances.
    """
    n_train = learner.n_train
    rounds: list[Round] = []
    fits = []
    for number in range(n_rounds):
        share, name = number / n_rounds, f"round {number + 1} of {n_rounds}"
        if rounds:
            progress(share, f"A. Instance model, {name}")
            labels, weights = (
                taught(fit) if taught else np.zeros((2, len(fit.labels) - n_train), int)
            )
            machine = learner.machine(np.append(rounds[-1].instance_weights, weights))
            fit = learner.fit(machine, fit.classes[np.append(fit.labels[:n_train], labels)])
        progress(share + 0.5 / n_rounds, f"B. Candidates and instance weights, {name}")
        is_last = number == n_rounds - 1
        found = learner.exact_scores(fit) if is_last else learner.rough_scores(fit)
        scores, concepts = found.positiveness, fit.classes[found.concepts]
        ranked = ranking(learner.bags, scores, learner.in_positive)
        is_test, (ours, theirs) = ranked >= n_train, n_candidates(fit, is_last)
        candidates = np.union1d(ranked[~is_test][:ours], ranked[is_test][:theirs])
        labels = fit.classes[fit.labels[:n_train]]
        rounds.append(Round(labels, scores, concepts, candidates, instance_weights(candidates)))
        fits.append(fit)
    return _renumbered(rounds, fits)


def _renumbered(rounds: list[Round], fits: list[Fit]) -> tuple[tuple[Round, ...], list[Fit]]:
    """A sub-concept has one number in all rounds, and those that last come first."""
    last_classes = fits[-1].classes
    vanished = np.setdiff1d(np.arange(rounds[0].labels.max() + 1), last_classes)
    number = np.argsort(np.concatenate([last_classes, vanished]))
    return tuple(
        replace(state, labels=number[state.labels], concepts=number[state.concepts])
        for state in rounds
    ), [replace(fit, classes=number[fit.classes]) for fit in fits]
