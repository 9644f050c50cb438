"""Probabilities from a single fit, for folds and comparisons, which cannot afford whole runs."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
from scipy.special import expit

from milviz._utils.arrays import Array
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.data.classes import against_rest
from milviz.data.labels import checked_labels
from milviz.models.background import background_of
from milviz.models.miki import MIKI
from milviz.models.miki.steps import Steps
from milviz.models.miki.told import Told
from milviz.models.several import (
    check_classes,
    class_by_class,
    class_log_odds,
    log_shares,
    with_positive,
)


def probabilities(model: Any, train: Bags, test: Bags) -> Array:
    """Fit ``model`` and score ``test``, which only MIKI sees.

    Labels that are True and False give (bags,), and three or more classes (bags, classes).
    """
    test, is_several = test.without_labels(), len(set(np.asarray(train.labels))) > 2
    model = with_positive(model, None if is_several else True)
    if isinstance(model, MIKI):
        return miki_probabilities(model, train, test)
    if is_several:
        return model.fit(train).predict_proba(test)
    margins = model.fit(train).decision_function(test)
    return expit(np.polyval(model.log_odds_line(), margins))


def miki_probabilities(
    miki: MIKI,
    train: Bags,
    test: Bags,
    *,
    adapt: bool = True,
    latest: Latest | None = None,
    told: Sequence[Told] = (),
    progress: Progress = silent,
    **fit_options: Any,
) -> Array:
    """Of the positive class or of each of several, with the settings of ``miki``, left as it is.

    Fits may share ``latest`` if they have the same bags and seed, and differ only in what adapts.
    Unless it is to ``adapt``, nothing checks the units of ``test``.
    ``told`` has any answers, for each class in turn.
    """
    lessons = iter(told) if told else repeat(None)

    def log_odds(miki: MIKI, train: Bags, latest: Latest | None, step: Progress) -> Array:
        model = _Unmarked(**miki.get_params())
        model.latest = latest or Latest()
        seen = test if adapt else None
        model.fit(train, test_bags=seen, told=next(lessons), progress=step, **fit_options)
        return model.test_log_odds if adapt else model._contributions(test).sum(axis=1)

    if len(set(labels := checked_labels(train, None))) == 2:
        return expit(log_odds(miki, train, latest, progress))
    check_classes(miki, labels)
    background, columns = background_of(train), []
    for name, step in class_by_class(train, progress):
        own, positive = against_rest(train, name, background)
        shared = latest and latest.of(f"class {name}", (), Latest)
        columns.append(log_odds(with_positive(miki, positive), own, shared, step))
    return np.exp(log_shares(class_log_odds(columns, np.unique(labels).tolist(), background)))


class _Unmarked(MIKI):
    """It stops after step E, and so scores no training bag and marks no key."""

    latest: Latest

    def _take(self, steps: Steps, given_weights: Array | None, progress: Progress) -> None:
        steps.take(given_weights, progress, self.latest)
        self.test_log_odds = steps.test_log_odds
        del self.latest  # it refers to this model, and a cycle would hold on to the memory
