"""Step B: rounds of scoring, choosing key candidates and reweighting the instances."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress
from milviz.models.miki.instance_model import Fit, InstanceLearner, likeliest_concept, positiveness
from milviz.models.miki.starts import STARTS, first_labels
from milviz.models.miki.weights import Weigher

CONFIDENT_POSITIVES = 0.8  # of the test bags expected to be positive
CONFIDENT_NEGATIVES = 0.5
GUARD = 0.7  # a test key must outscore this share of the negative training bags
WITNESS_LEAD = 0.05  # in AUC: where the starts tie in training, the witness copes better with shift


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


@dataclass(frozen=True)
class RoundSettings:
    n_rounds: int
    n_train_candidates: int
    n_test_candidates: int
    weigh_instances: bool
    test_share: float


def choose_start(
    learner: InstanceLearner, start: str, n_concepts: int, seed: int
) -> tuple[str, dict[str, float], Fit]:
    """Step A with equal weights, from the given start or from the better of the two.

    A start is judged by the AUC of each training bag's highest held-out positiveness.
    """
    n_bags, n_rows = len(learner.is_positive), learner.n_train
    train, n_test = learner.bags[:n_bags], learner.bags.n_instances - n_rows
    machine = learner.machine(np.pad(np.ones(n_rows), (0, n_test)))
    fits, aucs = {}, {}
    for name in STARTS if start == "auto" else (start,):
        labels = first_labels(
            train, learner.is_positive, learner.remoteness[:n_rows], name, n_concepts, seed
        )
        fits[name] = learner.fit(machine, np.pad(labels, (0, n_test)))
        tops = train.bag_max(positiveness(fits[name].held_out[:n_rows]))
        aucs[name] = float(roc_auc_score(learner.is_positive, tops))
    best = max(aucs, key=lambda name: aucs[name] + WITNESS_LEAD * (name == "witness"))
    return best, aucs, fits[best]


def run_rounds(
    learner: InstanceLearner,
    fit: Fit,
    settings: RoundSettings,
    weigher: Weigher,
    progress: Progress,
) -> tuple[tuple[Round, ...], Fit]:
    """``fit`` is the first round's step A."""
    n_train = learner.n_train
    has_test = learner.bags.n_instances > n_train
    weights = np.ones(n_train)
    rounds: list[Round] = []
    n_rounds = settings.n_rounds
    for number in range(n_rounds):
        share, name = number / n_rounds, f"round {number + 1} of {n_rounds}"
        if number:
            progress(share, f"A. Instance model, {name}")
            test_labels, test_weights = _confident_test_rows(learner, fit, settings.test_share)
            machine = learner.machine(np.concatenate([weights, test_weights]))
            labels = np.concatenate([fit.labels[:n_train], test_labels])
            fit = learner.fit(machine, fit.classes[labels])
        progress(share + 0.5 / n_rounds, f"B. Candidates and instance weights, {name}")
        margins = learner.margins(fit, exact=number == n_rounds - 1)
        scores = positiveness(margins)
        candidates = _candidates(learner, scores, settings)
        if has_test and settings.weigh_instances:
            weights = _instance_weights(learner, candidates, weigher)
        labels, concepts = (
            fit.classes[fit.labels[:n_train]],
            fit.classes[likeliest_concept(margins)],
        )
        rounds.append(Round(labels, scores, concepts, candidates, weights))
    return _renumbered(rounds, fit.classes), fit


def _renumbered(rounds: list[Round], last_classes: Array) -> tuple[Round, ...]:
    """A sub-concept has one number in all rounds, and those that last come first."""
    vanished = np.setdiff1d(np.arange(rounds[0].labels.max() + 1), last_classes)
    number = np.argsort(np.concatenate([last_classes, vanished]))
    return tuple(
        replace(state, labels=number[state.labels], concepts=number[state.concepts])
        for state in rounds
    )


def _candidates(learner: InstanceLearner, scores: Array, settings: RoundSettings) -> Array:
    """Ties go to the earlier row, so the counts are exact."""
    bags, n_train = learner.bags, learner.n_train
    priority = scores.copy()
    if learner.variant.one_candidate_a_bag:
        priority[bags.bag_argmax(scores)] += 4
        priority[:n_train] += 8 * learner.is_positive[bags.bag_of_instance[:n_train]]
    train = np.argsort(-priority[:n_train], kind="stable")[: settings.n_train_candidates]
    test = np.argsort(-priority[n_train:], kind="stable")[: settings.n_test_candidates]
    return np.sort(np.concatenate([train, n_train + test]))


def _instance_weights(learner: InstanceLearner, candidates: Array, weigher: Weigher) -> Array:
    others = np.setdiff1d(np.arange(learner.bags.n_instances), candidates)
    weights = np.empty(learner.n_train)
    for what, rows in (("key candidates", candidates), ("negative candidates", others)):
        train, test = rows[rows < learner.n_train], rows[rows >= learner.n_train]
        floor = learner.variant.least_instance_weight
        weights[train] = weigher.ratio(what, learner.bags.instances, train, test, floor)
    return weights


def _confident_test_rows(learner: InstanceLearner, fit: Fit, share: float) -> tuple[Array, Array]:
    """Guessed labels for the test instances, and a weight of 1 for those that may be learnt from.

    The top instance of the most positive test bags is a key; the least positive bags are negative.
    """
    bags, n_bags = learner.bags, len(learner.is_positive)
    labels, weights = np.zeros(bags.n_instances, dtype=int), np.zeros(bags.n_instances)
    if learner.variant.self_training:
        scores = positiveness(fit.held_out)
        tops = bags.bag_max(scores)
        ranked = n_bags + np.argsort(-tops[n_bags:], kind="stable")
        n_positive = len(ranked) * share
        positive = ranked[: int(CONFIDENT_POSITIVES * n_positive)]
        negative = ranked[::-1][: int(CONFIDENT_NEGATIVES * (len(ranked) - n_positive))]
        # The test side may hold far fewer positives than training, or far more.
        bar = np.quantile(tops[:n_bags][~learner.is_positive], GUARD)
        keys = bags.bag_argmax(scores)[positive[tops[positive] > bar]]
        weights[np.isin(bags.bag_of_instance, negative[tops[negative] <= bar])] = 1
        labels[keys], weights[keys] = likeliest_concept(fit.held_out[keys]), 1
    return labels[learner.n_train :], weights[learner.n_train :]
