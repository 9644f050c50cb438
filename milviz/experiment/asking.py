"""Which instances to ask about. No test label has a say."""

from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.experiment.lesson import Lesson


def questions(run: Any, lesson: Lesson, count: int) -> Array:
    is_seen = np.zeros(run.split.n_rows, bool)
    is_seen[lesson.seen_rows] = True
    test = (run.on_side("test", each) for each in (run.positiveness, is_seen))
    return run.n_train_rows + _spread(run.split.test, *test, count)


def _spread(bags: Bags, positiveness: Array, is_seen: Array, count: int) -> Array:
    """Rows of ``bags``: the top unseen instance of bags that are spread over the ranking."""
    found = np.zeros(0, int)
    values = np.where(is_seen, -np.inf, positiveness)
    is_new = ~bags.bag_max(is_seen)
    while len(found) < count and np.isfinite(values).any():
        tops = bags.bag_argmax(values)
        tops = tops[np.isfinite(values[tops]) & (is_new | (not is_new.any()))]
        tops = tops[np.argsort(-values[tops], kind="stable")]
        wanted = min(count - len(found), len(tops))
        reach = max(wanted, int(0.7 * len(tops)))
        chosen = tops[((np.arange(wanted) + 0.5) * reach / wanted).astype(int)]
        found, values[chosen], is_new[bags.bag_of_instance[chosen]] = (
            np.append(found, chosen),
            -np.inf,
            False,
        )
    return found
