"""Probabilities from a single fit, for folds and comparisons, which cannot afford whole runs."""

from typing import Any

from scipy.special import expit

from milviz._utils.arrays import Array
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress
from milviz.data.bags import Bags
from milviz.models.log_odds import independence, logistic_fit
from milviz.models.miki import MIKI
from milviz.models.miki.steps import Steps


def probabilities(model: Any, train: Bags, test: Bags) -> Array:
    """Fit ``model`` on bags labelled True and False, and score ``test``, which only MIKI sees.

    Margins are calibrated on those that the model's tuning held out.
    """
    test = test.without_labels()
    if "positive_label" in model.get_params():
        model.set_params(positive_label=True)
    if isinstance(model, MIKI):
        return miki_probabilities(model, train, test)
    margins, slope, offset = model.fit(train).decision_function(test), 1.0, 0.0
    if hasattr(model, "tuning_margins"):  # one that tunes nothing gives log-odds
        tuned, is_positive, groups = model.tuning_margins()
        if len(set(is_positive)) == 2:
            slope, offset = logistic_fit(tuned, is_positive, independence(groups, is_positive))
    return expit(slope * margins + offset)


def miki_probabilities(
    miki: MIKI,
    train: Bags,
    test: Bags,
    *,
    adapt: bool = True,
    latest: Latest | None = None,
    **fit_options: Any,
) -> Array:
    """Of the positive class, from a fit with the settings of ``miki``, which stays as it is.

    Fits may share ``latest`` if they have the same bags and seed, and differ only in what adapts.
    Unless it is to ``adapt``, nothing checks the units of ``test``.
    """
    model = _Unmarked(**miki.get_params())
    model.latest = latest or Latest()
    model.fit(train, test_bags=test if adapt else None, **fit_options)
    if adapt:
        return expit(model.test_log_odds)
    return expit(model._contributions(test).sum(axis=1))


class _Unmarked(MIKI):
    """It stops after step E, and so scores no training bag and marks no key."""

    latest: Latest

    def _take(self, steps: Steps, given_weights: Array | None, progress: Progress) -> None:
        steps.take(given_weights, progress, self.latest)
        self.test_log_odds = steps.test_log_odds
        del self.latest  # it refers to this model, and a cycle would hold on to the memory
