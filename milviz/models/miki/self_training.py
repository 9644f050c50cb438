"""What the test instances teach step A, from the second round: their labels and their weights."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array
from milviz.models.miki.learners import Fit, InstanceLearner

# Of the test bags expected to be positive, by their share. Where they are rare, more of the top
# bags are false alarms.
CONFIDENT_POSITIVES = {0.0: 0.4, 0.5: 0.8}
BACKGROUND = 0.75  # of a test bag's instances, at most
_TELLING_AUC, _FAR = 0.7, 0.9


def far_keys(learner: InstanceLearner) -> list[int]:
    """Rows of each test bag's farthest instance, if it is farther than most negative bags' are.

    Keys may move anywhere while negatives stay, so these need no share and no likeness to a known
    key. There are none unless distance tells the training classes apart. A new background is far
    too, so the bar moves with the bags' middle instances, and twice as much if they move away.
    """
    bags, distances, is_positive = learner.bags, learner.distances, learner.is_positive
    train, test = np.split(bags.bag_argmax(distances), [len(is_positive)])
    if roc_auc_score(is_positive, distances[train]) < _TELLING_AUC:
        return []
    middles = np.array([np.median(own) for own in bags.per_bag(distances)])
    move = middles[len(train) :].mean() - middles[: len(train)].mean()
    bar = np.quantile(distances[train[~is_positive]], _FAR) + max(move, 2 * move)
    return test[distances[test] > bar].tolist()


def taught_by_test(
    learner: InstanceLearner, fit: Fit, share: float, far: Sequence[int] = ()
) -> tuple[Array, Array]:
    """Keys are the ``far`` rows, and the best bags' top instances where ``share`` are positive.

    In every bag, what ranks lower than a training key tends to is background. Otherwise, where
    all instances of one site score high, the model would learn that site as a kind of key.
    """
    bags, scores, n_bags = learner.bags, learner.held_out(fit), len(learner.is_positive)
    values, owners = scores.positiveness, bags.bag_of_instance
    key_shares = (np.bincount(owners, fit.labels > 0) / bags.sizes)[:n_bags][learner.is_positive]
    lowest = min(BACKGROUND, 1 - np.quantile(key_shares, 0.75)) * bags.sizes[owners]
    labels, weights = np.zeros(len(values), dtype=int), np.zeros(len(values))
    weights[np.lexsort((values, owners))] = (
        np.arange(len(values)) - bags.offsets[owners] + 1 <= lowest
    )
    tops = bags.bag_argmax(values)[n_bags:]
    trusted = np.interp(share, list(CONFIDENT_POSITIVES), list(CONFIDENT_POSITIVES.values()))
    best = tops[np.argsort(-values[tops], kind="stable")[: int(trusted * share * len(tops))]]
    keys = [*best, *far]
    labels[keys], weights[keys] = scores.concepts[keys], 1
    return labels[learner.n_train :], weights[learner.n_train :]


def with_answers(
    learner: InstanceLearner, fit: Fit, labels: Array, weights: Array
) -> tuple[Array, Array]:
    """Every row's label and weight, once the user's answers have overruled those given.

    A test bag that is labelled negative is all background, and a positive one's top is a key.
    """
    told, bags, scores = learner.told, learner.bags, learner.held_out(fit)
    of_test = told.verdicts(bags) * (np.arange(len(bags)) >= len(learner.is_positive))
    answers = np.where(of_test[bags.bag_of_instance] < 0, -1, 0)
    answers[told.tops(bags, scores.positiveness)[of_test > 0]] = 1
    weights = np.where(answers, 1, weights)
    answers = np.where(told.keys, told.keys, answers)
    is_new_key = (answers > 0) & (labels == 0)
    return np.where(is_new_key, scores.concepts, labels * (answers >= 0)), learner.weighed(weights)
