"""A model's margins as probabilities, and its instance scores as positiveness.

Both are learnt from refits on folds of the training bags. MIKI does this within its own fit.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress, part_of
from milviz.data.bags import Bags
from milviz.data.large import shortlist, shortlist_size
from milviz.models.base import BagEstimator
from milviz.models.extent import OtherUnits
from milviz.models.log_odds import independence, logistic_fit
from milviz.models.miki.marking import key_cut, marked
from milviz.models.tuning import Fold

Refit = tuple[Any, Array, Array]  # a model, the bags that it learnt from, and those held out
_LEAST_RISE = 0.25  # of the way from the usual instance to the top one of a positive bag


@dataclass(frozen=True)
class Scale:
    """Brings instance scores of any range into (−1, 1), in the same order."""

    centre: float
    spread: float

    @classmethod
    def of(cls, scores: Array) -> "Scale":
        return cls(float(np.median(scores)), 2 * float(scores.std()) or 1.0)

    def __call__(self, scores: Array) -> Array:
        return (scores - self.centre) / (self.spread + np.abs(scores - self.centre))


@dataclass(frozen=True)
class Calibration:
    """A bag's log-odds are ``slope`` × its margin + ``offset``.

    Attributes
    ----------
    sign : 1 where the positive class is the model's second, and else −1.
    cut : the scaled instance score that is a positiveness of 0.
    """

    sign: float
    slope: float
    offset: float
    scale: Scale
    cut: float

    @classmethod
    def fit(
        cls, model: BagEstimator, train: Bags, truth: Array, refits: Iterable[Refit]
    ) -> tuple["Calibration", Array, Array | None]:
        """Also gives each training bag's held-out log-odds, NaN where it could not be held out, and
        the model's scores of the training instances, if it has scored them all.
        """
        is_positive = truth == 1
        sign = 1.0 if train.labels[is_positive][0] == model.classes_[1] else -1.0  # type: ignore[index]
        listed = shortlist(train, shortlist_size(train))
        margins, scores = np.full(len(train), np.nan), np.full(listed.n_instances, np.nan)
        for refit, fitted, held in refits:
            try:
                margins[held] = sign * refit.decision_function(train[held])
                seen, unseen = (_scores(refit, listed[at], sign) for at in (fitted, np.sort(held)))
            except OtherUnits:  # a stray training bag must not end the check of the others
                margins[held] = np.nan
                continue
            scores[np.isin(listed.bag_of_instance, held)] = Scale.of(seen)(unseen)
        held_out, known = margins, ~np.isnan(margins)
        scale = Scale.of(own := _scores(model, listed, sign))
        if len(set(is_positive[known])) < 2:  # the fit's own scores flatter, but there is no other
            margins, scores = sign * model.decision_function(train), scale(own)
            known = np.ones(len(train), dtype=bool)
        groups = None if train.groups is None else train.groups[known]
        is_positive = is_positive[known]
        slope, offset = logistic_fit(margins[known], is_positive, independence(groups, is_positive))
        cut = clear_cut(listed[known], scores[known[listed.bag_of_instance]], is_positive)
        calibration = cls(sign, slope, offset, scale, cut)
        return calibration, slope * held_out + offset, own if listed is train else None

    def contributions(self, model: BagEstimator, bags: Bags) -> Array:
        """(bags, 2): what the margin and the class balance add to the log-odds."""
        margins = self.sign * model.decision_function(bags)
        return np.column_stack([self.slope * margins, np.full(len(margins), self.offset)])

    def judged(
        self, model: BagEstimator, bags: Bags, known: Array | None = None
    ) -> tuple[Array, Array]:
        """Every instance's positiveness, and the bags' `contributions`.

        The caller checks their units, and passes the model's instance scores if they are ``known``.
        """
        model = copy(model)
        model.extent_ = None
        parts = self.contributions(model, bags)
        scores = self.scale(_scores(model, bags, self.sign) if known is None else known)
        return marked(bags, scores, self.cut, parts.sum(axis=1) > 0), parts


def refitted(
    fit: Callable[[Bags, Progress], Any], train: Bags, folds: list[Fold], progress: Progress
) -> Iterator[Refit]:
    """Each fold repeats the whole fit, its tuning too, so that noise shows no slope."""
    for done, (fitted, held) in enumerate(folds):
        ends = done / len(folds), (done + 1) / len(folds)
        step = part_of(progress, *ends, f"Calibration, fold {done + 1} of {len(folds)}: ")
        yield fit(train[fitted], step), fitted, held


def clear_cut(bags: Bags, scores: Array, is_positive: Array) -> float:
    """`key_cut`, kept clear of the background.

    Under a bag kernel a key lifts the rest of its bag a little, which must not pass for more keys.
    """
    usual = np.median(scores[~is_positive[bags.bag_of_instance]])
    top = np.median(bags.bag_max(scores)[is_positive])
    return max(key_cut(bags, scores, is_positive), float(usual + _LEAST_RISE * (top - usual)))


def _scores(model: BagEstimator, bags: Bags, sign: float) -> Array:
    """A model that takes no positive class scores instances towards its second."""
    scores = np.concatenate(model.instance_scores(bags))
    return scores if hasattr(model, "positive_label_") else sign * scores
