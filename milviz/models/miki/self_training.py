"""What the test instances teach step A, from the second round: their labels and their weights."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import likeliest_concept, positiveness

CONFIDENT_POSITIVES = 0.8  # of the test bags expected to be positive
CONFIDENT_NEGATIVES = 0.5
GUARD = 0.7  # a test key must outscore this share of the negative training bags


def no_test_labels(
    bags: Bags, is_positive: Array, margins: Array, share: float
) -> tuple[Array, Array]:
    """As published: test instances are scored, and never learnt from."""
    n_rows = bags.n_instances - bags.offsets[len(is_positive)]
    return np.zeros(n_rows, dtype=int), np.zeros(n_rows)


def confident_test_labels(
    bags: Bags, is_positive: Array, margins: Array, share: float
) -> tuple[Array, Array]:
    """The top instance of the most positive test bags is a key; the least positive are negative.

    ``margins`` are held-out ones, and ``share`` of the test bags are expected to be positive.
    """
    n_bags, scores = len(is_positive), positiveness(margins)
    labels, weights = np.zeros(bags.n_instances, dtype=int), np.zeros(bags.n_instances)
    tops = bags.bag_max(scores)
    ranked = n_bags + np.argsort(-tops[n_bags:], kind="stable")
    positive = ranked[: int(CONFIDENT_POSITIVES * (len(ranked) * share))]
    negative = ranked[::-1][: int(CONFIDENT_NEGATIVES * (len(ranked) - len(ranked) * share))]
    # The test side may hold far fewer positives than expected, or far more.
    bar = np.quantile(tops[:n_bags][~is_positive], GUARD)
    keys = bags.bag_argmax(scores)[positive[tops[positive] > bar]]
    weights[np.isin(bags.bag_of_instance, negative[tops[negative] <= bar])] = 1
    labels[keys], weights[keys] = likeliest_concept(margins[keys]), 1
    return labels[bags.offsets[n_bags] :], weights[bags.offsets[n_bags] :]
