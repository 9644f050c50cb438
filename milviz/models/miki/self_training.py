"""What the test instances teach step A, from the second round: their labels and their weights."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import Scores

# Of the test bags expected to be positive, by their share. Where they are rare, more of the top
# bags are false alarms.
CONFIDENT_POSITIVES = {0.0: 0.4, 0.5: 0.8}
CONFIDENT_NEGATIVES = 0.5
BACKGROUND = 0.6  # of each test bag's instances
GUARD = 0.7  # a test key must outscore this share of the negative training bags


def no_test_labels(
    bags: Bags, is_positive: Array, scores: Scores, share: float
) -> tuple[Array, Array]:
    """As published: test instances are scored, and never learnt from."""
    n_rows = bags.n_instances - bags.offsets[len(is_positive)]
    return np.zeros(n_rows, dtype=int), np.zeros(n_rows)


def confident_test_labels(
    bags: Bags, is_positive: Array, scores: Scores, share: float
) -> tuple[Array, Array]:
    """The top instance of the most positive test bags is a key; the least positive are negative.

    So is the lower half of every test bag. Otherwise, where all instances of one site score high,
    the model would learn that site as a kind of key. ``scores`` are held-out ones, and ``share``
    of the test bags are expected to be positive.
    """
    n_bags, owners, values = len(is_positive), bags.bag_of_instance, scores.positiveness
    tops = bags.bag_max(values)
    ranked = n_bags + np.argsort(-tops[n_bags:], kind="stable")
    trusted = np.interp(share, list(CONFIDENT_POSITIVES), list(CONFIDENT_POSITIVES.values()))
    positive = ranked[: int(trusted * len(ranked) * share)]
    negative = ranked[::-1][: int(CONFIDENT_NEGATIVES * len(ranked) * (1 - share))]
    # The test side may hold far fewer positives than expected, or far more.
    bar = np.quantile(tops[:n_bags][~is_positive], GUARD)
    keys = bags.bag_argmax(values)[positive[tops[positive] > bar]]
    is_taught = np.isin(owners, negative[tops[negative] <= bar])
    place = np.arange(bags.n_instances) - bags.offsets[owners]
    is_taught[np.lexsort((values, owners))[place + 1 <= BACKGROUND * bags.sizes[owners]]] = True
    labels = np.zeros(bags.n_instances, dtype=int)
    labels[keys], is_taught[keys] = scores.concepts[keys], True
    return labels[bags.offsets[n_bags] :], is_taught[bags.offsets[n_bags] :].astype(float)
