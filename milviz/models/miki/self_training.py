"""What the test instances teach step A, from the second round: their labels and their weights."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.models.miki.learners import Fit, InstanceLearner

# Of the test bags expected to be positive, by their share. Where they are rare, more of the top
# bags are false alarms.
CONFIDENT_POSITIVES = {0.0: 0.4, 0.5: 0.8}
BACKGROUND = 0.75  # of a test bag's instances, at most


def taught_by_test(learner: InstanceLearner, fit: Fit, share: float) -> tuple[Array, Array]:
    """The top instance of the most positive bags is a key, where ``share`` are positive.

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
    keys = tops[np.argsort(-values[tops], kind="stable")[: int(trusted * share * len(tops))]]
    labels[keys], weights[keys] = scores.concepts[keys], 1
    return labels[learner.n_train :], weights[learner.n_train :]
