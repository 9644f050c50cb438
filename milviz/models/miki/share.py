"""The share of positive test bags: what the user states, or else what step A's scores tell."""

import numpy as np
from scipy.special import logit

from milviz._utils.arrays import Array
from milviz.models import balance
from milviz.models.balance import Balance, Doubt, estimate_balance
from milviz.models.miki.instance_model import positiveness
from milviz.models.miki.kernel_machine import FoldedRidge
from milviz.models.miki.learners import RIDGE, Fit, InstanceLearner
from milviz.models.miki.self_training import taught_by_test
from milviz.models.support import units_of

_HALVING_KEYS = 3  # so many confirmed test keys halve the doubt that keys go unseen


def first_balance(learner: InstanceLearner, fit: Fit) -> Balance:
    """Before any share is assumed, since self-training would confirm it.

    A new background lifts every score, so the model first learns the test bags' background.
    """
    weights = np.append(np.ones(learner.n_train), taught_by_test(learner, fit, 0)[1])
    weights = learner.weighed(weights)
    machine = FoldedRidge(
        learner.features, weights, learner.folds[learner.bags.bag_of_instance], RIDGE
    )
    margins = machine.fit(2.0 * np.eye(len(fit.classes))[fit.labels] - 1)[1]
    return _balance(learner, positiveness(margins), balance.UNADAPTED)


def recounted(earlier: Balance, learner: InstanceLearner, fit: Fit) -> Balance:
    """After a round of self-training, which has raised the test side's keys."""
    later = _balance(learner, positiveness(fit.held_out), balance.ADAPTED)
    return later if earlier.can_tell and later.can_tell else earlier


def threshold_shift(
    log_odds: Array, stated: float | None, estimate: Balance | None, is_positive: Array
) -> float:
    """What to add to the test bags' log-odds. A stated share moves them by Bayes' rule.

    Then they move as little as brings the share that is called positive into its likely range.
    """
    shift = float(logit(stated) - logit(is_positive.mean())) if stated else 0.0
    if stated and len(log_odds):
        ends = stated + np.array([-1, 1]) * np.sqrt(stated * (1 - stated) / len(log_odds))
    elif estimate and estimate.can_tell:
        ends = np.array([estimate.low, estimate.high])
    else:
        return shift
    ranked = np.r_[np.inf, np.sort(log_odds)[::-1], -np.inf]
    least, most = ends.clip(0, 1) * len(log_odds)
    cuts = (ranked[:-1] + ranked[1:]) / 2  # cut k calls k bags positive
    return float(np.clip(shift, -cuts[int(least)], -cuts[int(np.ceil(most))]))


def _balance(learner: InstanceLearner, scores: Array, doubt: Doubt) -> Balance:
    """Test bags whose class follows from the answers are counted, and the others estimated."""
    cut = [len(learner.is_positive)]
    train, test = np.split(learner.bags.bag_max(scores), cut)
    ours, theirs = (len(set(side)) for side in np.split(units_of(learner.bags), cut))
    known = learner.told.verdicts(learner.bags)[cut[0] :]
    left = 1 / (1 + np.count_nonzero(learner.told.keys[learner.n_train :] > 0) / _HALVING_KEYS)
    if left < 1:
        low, high = (float(1 - left * (1 - end)) for end in doubt.keep)
        doubt = doubt._replace(keep=(low, high))
    rest, units = test[known == 0], (ours, theirs * np.mean(known == 0))
    found = estimate_balance(train, learner.is_positive, rest, doubt, units)
    return found.among(float(np.mean(known > 0)), float(np.mean(known == 0)))
