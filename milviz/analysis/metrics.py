"""Accuracy, balanced accuracy and AUC, their intervals, and what guessing reaches."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import stats

from milviz._utils.arrays import Array
from milviz._utils.words import in_units, two_places

METRICS = ("accuracy", "balanced accuracy", "AUC")
LEVEL = 0.05
# Stricter, since the folds of a cross-validation share training bags and so vary together.
_CHANCE_LEVEL = 0.01
# An AUC under the first is poor on however few bags. One from the second on is not called chance.
_USELESS, _PROMISING = 0.6, 0.8
_ROUNDING = 1e-9  # a bound within this of 0 is 0 on paper


class Interval(NamedTuple):
    """A figure and its 95% interval. What cannot be estimated is NaN."""

    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 if clearly above 0, −1 if clearly below, or else 0."""
        return int(self.low > _ROUNDING) - int(self.high < -_ROUNDING)

    def __str__(self) -> str:
        """With no plus sign, which a spreadsheet would take for a formula."""
        value, low, high = (figure.lstrip("+") for figure in self.figures())
        if np.isnan(self.low):
            return "–" if np.isnan(self.value) else value
        return f"{value} ({low} to {high})"

    def figures(self) -> list[str]:
        return [change(self.value), signed(self.low), signed(self.high)]

    @property
    def shown(self) -> str:
        """The value alone."""
        return "–" if np.isnan(self.value) else two_places(self.value)


class InUnits(Interval):
    """Of a figure in an outcome's own units, which may be of any size."""

    @property
    def sign(self) -> int:
        return int(self.low > 0) - int(self.high < 0)

    def figures(self) -> list[str]:
        size = np.abs(np.nan_to_num(self)).max()
        return ["+" * int(x > 0) + "−" * int(x < 0) + in_units(abs(x), size) for x in self]

    @property
    def shown(self) -> str:
        return "–" if np.isnan(self.value) else in_units(self.value)


def signed(number: float) -> str:
    """A bound just beside 0 decides a verdict, so it keeps its sign when it is rounded to 0."""
    return "+" * int(number > _ROUNDING) + "−" * int(number < -_ROUNDING) + two_places(abs(number))


def change(number: float) -> str:
    """A difference that rounds to 0 has no sign."""
    return signed(float(two_places(number)))


def change_with_interval(gap: Interval) -> str:
    return "{}, 95% interval {} to {}".format(*gap.figures())


def with_article(name: str) -> str:
    return f"{'an' if name[0].isupper() else 'a'} {name}"


def a_figure(name: str, value: float) -> str:
    """Such as ``an AUC of 0.80``."""
    return f"{with_article(name)} of {two_places(value)}"


def calls_of(scores: Array, threshold: float = 0.5) -> Array:
    """Whether a single score calls its bag positive, or which of several scores is the highest."""
    return scores > threshold if scores.ndim == 1 else scores.argmax(axis=1)


def against_the_rest(truth: Array, scores: Array) -> list[tuple[Array, Array]]:
    """For each class that has scores, which bags are of it, and those scores."""
    if scores.ndim == 1:
        return [(truth == 1, scores)]
    return [(truth == place, own) for place, own in enumerate(scores.T)]


def measure(truth: Array, scores: Array, calls: Array, counts: Array | None = None) -> Array:
    """(rows of ``counts``, `METRICS`), where a row says how many times each bag counts.

    The last two are means over the classes that occur, and NaN where only one does.
    """
    counts = np.ones((1, len(scores))) if counts is None else counts
    members, is_right = truth[:, None] == np.unique(truth), calls == truth
    n_members, n_right = counts @ members, counts @ (members & is_right[:, None])
    with np.errstate(invalid="ignore"):
        aucs = np.column_stack([_auc(*pair, counts) for pair in against_the_rest(truth, scores)])
        recall = np.where((n_members > 0).sum(axis=1) > 1, _mean(n_right / n_members), np.nan)
        return np.column_stack([n_right.sum(axis=1) / counts.sum(axis=1), recall, _mean(aucs)])


def auc_of(truth: Array, scores: Array) -> float:
    """On the bags whose truth is not NaN. It is NaN without two classes."""
    if not (known := ~np.isnan(truth)).any():
        return np.nan
    return float(measure(truth[known], scores[known], calls_of(scores[known]))[0, 2])


def _auc(is_own: Array, scores: Array, counts: Array) -> Array:
    others = np.flatnonzero(~is_own)[np.argsort(scores[~is_own])]
    below = np.pad(counts[:, others].cumsum(axis=1), ((0, 0), (1, 0)))
    ends = (np.searchsorted(scores[others], scores[is_own], side) for side in ("left", "right"))
    own, passed = counts[:, is_own], sum(below[:, end] for end in ends) / 2  # a tie counts half
    return (own * passed).sum(axis=1) / (own.sum(axis=1) * below[:, -1])


def _mean(figures: Array) -> Array:
    """Of each row's figures that are not NaN."""
    return np.nansum(figures, axis=1) / (~np.isnan(figures)).sum(axis=1)


def beyond_chance(among: int = 1) -> float:
    """The standard errors that the best of so many blind methods seldom passes."""
    return float(stats.norm.isf(_CHANCE_LEVEL / among))


def chance_bar(truth: Array, groups: Array | None, among: int = 1) -> float:
    """The AUC that the best of so many blind methods seldom passes; NaN without two classes.

    Bags of one group count as one as far as they share their label. The AUCs of several classes
    vary together, on the view that blind scores exclude one another as the classes do.
    """
    known = ~np.isnan(truth)
    classes, n = np.unique(truth[known]), known.sum()
    if len(classes) < 2 or classes[-1] < 0:
        return np.nan
    members = truth[known] == classes[classes >= 0, None]
    centred = members - members.mean(axis=1, keepdims=True)
    squares = np.square(centred).sum(axis=1)
    variances = (n + 1) / (12 * n * squares)
    if groups is not None:
        units = np.unique(groups[known], return_inverse=True)[1]
        by_group = np.array([np.bincount(units, each) for each in centred])
        variances *= np.maximum(1, np.square(by_group).sum(axis=1) / squares)
    errors, together = np.sqrt(variances), np.atleast_2d(np.corrcoef(centred)) ** 2
    return float(0.5 + beyond_chance(among) * np.sqrt(errors @ together @ errors) / len(errors))


class Skill(Enum):
    """The verdict on chance. `UNTOLD` is a good AUC on too few bags, or none at all."""

    BETTER = auto()
    NO_BETTER = auto()
    UNTOLD = auto()


@dataclass(frozen=True)
class Ranking:
    """An AUC and its `chance_bar`. Both are NaN without labels of two classes.

    For an outcome it is a rank correlation, as its ``name`` says.
    """

    auc: float = np.nan
    bar: float = np.nan
    name: str = "AUC"

    @classmethod
    def of(cls, truth: Array, scores: Array, groups: Array | None, among: int = 1) -> "Ranking":
        return cls(auc_of(truth, scores), chance_bar(truth, groups, among))

    @property
    def level(self) -> float:
        """On the scale of an AUC, where guessing gives a half."""
        return self.auc if self.name == "AUC" else (1 + self.auc) / 2

    @property
    def is_within_chance(self) -> bool:
        return self.auc <= self.bar

    @property
    def skill(self) -> Skill:
        if self.auc > self.bar:
            return Skill.BETTER
        return Skill.NO_BETTER if self.level < _PROMISING else Skill.UNTOLD

    @property
    def is_decisive(self) -> bool:
        return self.auc > self.bar or self.level < _USELESS

    @property
    def reach(self) -> str:
        return f"guessing can reach {a_figure(self.name, min(self.bar, 1))}"


def skill_of(held_out: Ranking, test: Ranking) -> Skill:
    """The one verdict on a method, from held-out training bags and test bags.

    It is never `NO_BETTER` without ``held_out`` and `BETTER` with it, nor the reverse.
    """
    if test.is_decisive:
        return test.skill
    if held_out.skill is Skill.NO_BETTER and test.level >= _PROMISING:
        return Skill.UNTOLD
    return held_out.skill
